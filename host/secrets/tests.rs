use base64::{Engine, engine::general_purpose::STANDARD};
use fastrand::Rng;

use super::{MARKER, Masker, env_file, formats, known};

fn random(rng: &mut Rng, length: usize) -> String {
    (0..length).map(|_| rng.alphanumeric()).collect()
}

fn knowing(env: &str) -> Masker {
    Masker::new(known::among(&env_file::parse(env), Some(".env".as_ref())))
}

#[test]
fn every_format_is_masked_wherever_it_stands() {
    let mut rng = Rng::with_seed(2);
    for format in formats::ISSUED
        .iter()
        .filter(|format| !format.name.contains("AWS"))
    {
        for prefix in format.prefixes {
            let kept = if format.is_infix { prefix } else { "" };
            for (before, after) in [
                ("", ""),
                ("X=", "\n"),
                ("é \"", "\""),
                ("a\\n", ". Next"),
                ("@@\n+", ""),
                ("file-3-", ""),
                ("\x1b[01;31m", ""),
            ] {
                let body = random(&mut rng, *format.length.start());
                let masked = Masker::default().for_model(&format!("{before}{prefix}{body}{after}"));
                assert_eq!(
                    masked,
                    Some(format!("{before}{kept}{MARKER}{after}")),
                    "{prefix}{body}"
                );
            }
        }
    }
}

#[test]
fn a_random_value_under_a_label_is_masked() {
    let mut rng = Rng::with_seed(3);
    let mut missed = Vec::new();
    let forms = [
        "api_key=@@",
        "\"clientSecret\": \"@@\",",
        "Authorization: Bearer @@",
        "OPENAI_KEY='@@'",
        "aws_secret_key    @@",
        "--token @@",
        "postgres://me:@@@db/shop",
        "https://@@@example.com/r.git",
        "{\\\"password\\\":\\\"@@\\\"}",
        ":password => '@@'",
        "?a=b&access_token=@@&c=d",
        "AccountKey=@@;",
        "\"args\": [\n  \"--api-key\",\n  \"@@\"\n]",
        "define('DB_PASSWORD', '@@');",
        "user.setPassword(\"@@\")",
        "- name: DB_PASSWORD\n  value: @@",
        "\"name\": \"API_TOKEN\",\n  \"value\": \"@@\"",
        "<password>@@</password>",
        "apiKey: \x1b[32m'@@'\x1b[39m",
        "PAGE_ACCESS_TOKEN=@@",
        "os.environ[\"DB_PASSWORD\"] = \"@@\"",
    ];
    for form in forms.iter().cycle().take(2600) {
        let length = rng.usize(20..48);
        let text = form.replacen("@@", &random(&mut rng, length), 1);
        if Masker::default().for_model(&text) != Some(form.replacen("@@", MARKER, 1)) {
            missed.push(text);
        }
    }
    // By chance, a few look like words.
    assert!(missed.len() < 26, "{}: {missed:#?}", missed.len());
}

#[test]
fn of_an_aws_pair_the_secret_is_masked_and_the_id_is_left() {
    let id = concat!("AKIA", "Z7Q3M5XW2KD4R6TB");
    let pair = format!("{id},{}", random(&mut Rng::with_seed(4), 40));
    assert_eq!(
        Masker::default().for_model(&pair),
        Some(format!("{id},{MARKER}"))
    );
}

#[test]
fn ordinary_output_is_left_alone() {
    let mut rng = Rng::with_seed(5);
    let image = format!(
        "{}/AIza{}+{}",
        random(&mut rng, 60),
        random(&mut rng, 35),
        random(&mut rng, 60)
    );
    for text in [
        "task-0123456789abcdef0123456789abcdef01234567",
        "sk-learn and sk-ant-... and ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx1",
        "locales/sk-9e107d9d372bb6826bd81d3542a419d6.js",
        "AKIAIOSFODNN7EXAMPLE ASIAPACIFICSOUTHEAST",
        "npm_config_registry=1 hf_hub_download password=input()",
        "token = getAccessTokenSilently2; secret: process.env.SESSION_SECRET_V2",
        "nextPageToken: Zq8xK2mP9vL4nR7tW1yB5cD3 publicKeyToken=b77a5c561934e089",
        "postgres://user:password@localhost:5432/db",
        r#"["SUBSCRIPTION_META_KEY","isJSONRPCErrorResponse"]"#,
        "--- PASS: TestS3Upload (0.00s)",
        "FirebaseAuth: 9e107d9d372bb6826bd81d3542a419d6aa5c7f10",
        "Authorization: Basic dXNlcjpwYXNzd29yZA==",
        "HEADER = \"-----BEGIN PRIVATE KEY-----\"\nopen('/usr/local/share/application/certificates/server')",
        &image,
    ] {
        assert_eq!(Masker::default().for_model(text), None, "{text}");
    }
}

#[test]
fn a_private_key_keeps_its_lines() {
    let line = random(&mut Rng::with_seed(6), 64);
    for label in ["RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let key = |body: &str, last: &str| {
            format!(
                "1\t-----BEGIN {label}-----\n2\t{body}\n3\t{last}\n4\t-----END {label}-----\n{line}"
            )
        };
        assert_eq!(
            Masker::default().for_model(&key(&line, "Qm9kQQ==")),
            Some(key(MARKER, MARKER))
        );
    }
}

#[test]
fn an_env_file_is_read_as_people_write_it() {
    let text = "\u{feff}export A = \"one\r\ntwo\"\r\n# B='old' \nC=x#y # note\nno pair\nD=\"say \\\"hi\\\"\"\nE=\"open\nF=é";
    let expected = [
        ("A", "one\r\ntwo"),
        ("B", "old"),
        ("C", "x#y"),
        ("D", "say \\\"hi\\\""),
        ("E", "\"open"),
        ("F", "é"),
    ];
    assert_eq!(env_file::parse(text), expected);
}

#[test]
fn only_the_secrets_of_an_env_file_are_known() {
    let masker = knowing(
        "PORT=8080\nDEBUG=true\nPOSTGRES_PASSWORD=postgres\nJWT_SECRET=dev-secret\nAPI_KEY=your-key-here\nDB_USER=shop2024\n\
         DB_PASS=shop2024\nNEXT_PUBLIC_KEY=Zq8xK2mP9vL4nR7tW1yB5cD3\nCLIENT_ID=Xw4kQ9zT2mB7vN1rP8sL6dF3\nKEY_PATH=/etc/app/k1.pem\n\
         AUTH_PROVIDER=azure-active-directory\nSESSION_SECRET=correct horse battery\nURL=mysql://me:Tr0ub4dor@db/shop\n\
         PRICE_PRO=price_1Xw4kQ9zT2mB7vN1rP8sL6d\nA_PASSWORD=password123\nB_PASSWORD=shopfront_dev\n\
         STRIPE=Hj5nW8qL2xV9cR4tY7mK1pZ6\nMAIL_PASSWORD=swordfish\n",
    );
    let names: Vec<&str> = masker
        .known
        .iter()
        .map(|known| known.name.as_str())
        .collect();
    assert_eq!(names, ["SESSION_SECRET", "URL", "STRIPE", "MAIL_PASSWORD"]);
    assert_eq!(masker.for_model("a swordfish"), None);
    assert_eq!(
        masker.for_model("MAIL_PASSWORD: 'swordfish'"),
        Some(format!("MAIL_PASSWORD: '{MARKER}'"))
    );
}

#[test]
fn known_values_are_found_among_many_however_they_are_encoded() {
    let mut rng = Rng::with_seed(7);
    let values: Vec<String> = (0..300)
        .map(|number| format!("same-start/{}&é{number}", random(&mut rng, 12)))
        .collect();
    let masker = knowing(
        &values
            .iter()
            .map(|value| format!("A_TOKEN='{value}'\n"))
            .collect::<String>(),
    );
    for value in &values {
        let lead = rng.usize(..4);
        let mut wrapped = STANDARD.encode(format!("{}{value}!", random(&mut rng, lead)));
        wrapped.insert(20, '\n');
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for spelling in [value, &in_url] {
            assert_eq!(
                masker.for_model(&format!("x{spelling} y")),
                Some(format!("x{MARKER} y"))
            );
        }
        assert!(
            masker.for_model(&wrapped).unwrap().len() <= MARKER.len() + 12,
            "{wrapped}"
        );
    }
}

#[test]
fn random_text_never_panics_and_keeps_what_is_not_secret() {
    let pieces = [
        "é",
        "://",
        ":",
        "@",
        "token",
        "=",
        "'",
        "\"",
        " ",
        "--",
        "\\",
        "-----BEGIN ",
        "PRIVATE KEY-----",
        "sk-",
        "完",
        "\n",
        "]",
        "Zq8xK2mP9vL4nR7tW1yB5cD3",
        "Bearer",
        "/",
        "#",
        "%",
        "AKIA",
        "Cookie",
        "\x1b[",
        "value",
        ",",
        "set(",
        "Basic ",
    ];
    let mut rng = Rng::with_seed(3);
    let mut text = || {
        (0..rng.usize(..14))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect::<String>()
    };
    for _ in 0..10_000 {
        let (env, typed, text) = (format!("token={}", text()), text(), text());
        let masked = knowing(&env).for_log(&text, &[typed + "x"]);
        assert!(
            masked.split(MARKER).all(|kept| text.contains(kept)),
            "{text}"
        );
    }
}

#[test]
fn a_secret_is_known_however_its_env_file_holds_it() {
    let random = "Zq8xK2mP9vL4nR7tW1yB5cD3";
    for (line, value) in [
        ("FACEBOOK_PAGE_ACCESS_TOKEN=@@", random),
        ("SITE_API_KEY=@@", random),
        ("COOKIE_HASH_KEY=@@", random),
        ("HASH_SALT=@@", random),
        ("APP_KEY=base64:@@", random),
        ("RPC_URL=https://node.example.com/v2/@@", random),
        ("SITE_PASS=@@\t# prod", "Summer2024!x"),
        ("DB_PASSWORD='@@'", "k9{Lm2xQ7vT4"),
        ("DB_PASSWORD='@@'", ".Summer2024!x"),
        ("DB_PASSWORD='@@'", "$K9LM2XQ7VT4"),
        ("CONN=\"Server=db;Password=@@;\"", "Summer2024!x"),
        ("URL=jdbc:mysql://db/a?user=me&password=@@", "Summer2024!x"),
        ("DSN=app:@@@tcp(db:3306)/a", "Summer2024!x"),
    ] {
        let masker = knowing(&line.replacen("@@", value, 1));
        assert_eq!(masker.for_model(value).as_deref(), Some(MARKER), "{line}");
    }
    let masker = knowing("A_TOKEN='Grün&Blau77'");
    for escaped in ["Gr\\u00fcn&Blau77", "Grün\\u0026Blau77"] {
        assert_eq!(masker.for_model(escaped).as_deref(), Some(MARKER));
    }
}

#[test]
fn a_login_in_a_header_is_masked() {
    let text = format!(
        "> Authorization: Basic {}",
        STANDARD.encode("me:Tr0ub4dor77")
    );
    assert_eq!(
        Masker::default().for_model(&text),
        Some(format!("> Authorization: Basic {MARKER}"))
    );
}

#[test]
fn the_last_line_of_a_key_is_masked_and_not_the_path_that_grep_puts_before_it() {
    let line = random(&mut Rng::with_seed(6), 64);
    let key = |body: &str, last: &str| {
        [
            "-----BEGIN PRIVATE KEY-----",
            body,
            last,
            "-----END PRIVATE KEY-----",
        ]
        .map(|line| format!("deploy/certs/server.txt:3:{line}\n"))
        .concat()
    };
    assert_eq!(
        Masker::default().for_model(&key(&line, "Qm9kQQ==")),
        Some(key(MARKER, MARKER))
    );
}

#[test]
fn the_log_masks_what_looks_like_a_credential_with_no_label() {
    let masker = Masker::default();
    for value in [
        "Summer1984!x",
        "550e8400-e29b-41d4-a716-446655440000",
        "9e107d9d372bb6826bd8",
    ] {
        for form in [
            "echo -n '@@' | base64",
            "echo 'db:5432:app:@@' >> list",
            "sed -i 's|old|@@|' settings",
        ] {
            assert_eq!(
                masker.for_log(&form.replace("@@", value), &[]),
                form.replace("@@", MARKER)
            );
        }
    }
    for line in [
        "npm i React@18.2",
        "git show HEAD@{1} Main2^^",
        "grep 'Version[0-9]*' a",
    ] {
        assert_eq!(masker.for_log(line, &[]), line);
    }
}

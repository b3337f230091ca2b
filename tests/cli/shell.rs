//! The shell model, as a library.

use wasm_hook::shell::{Dialect, Place, Script, analyse};

fn read(line: &str, dialect: Dialect) -> Script {
    analyse(
        line,
        dialect,
        Place {
            dir: Some("/p".to_owned()),
            home: Some("/h".to_owned()),
        },
    )
}

/// Each command's words, with its directory where that is not the first one.
fn summary(line: &str, dialect: Dialect) -> String {
    let script = read(line, dialect);
    let commands = script
        .commands
        .iter()
        .filter(|command| !matches!(command.program.as_str(), "cd" | ""))
        .map(|command| {
            let place = match (command.remote, command.dir.as_deref()) {
                (false, Some("/p")) => String::new(),
                (remote, dir) => format!(
                    " @{}{}",
                    if remote { "remote:" } else { "" },
                    dir.unwrap_or("?")
                ),
            };
            command
                .words
                .iter()
                .map(|word| word.text.as_str())
                .collect::<Vec<_>>()
                .join("|")
                + &place
        });
    commands
        .chain(script.unclear.map(|_| "UNCLEAR".to_owned()))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn bash_lines_come_to_these_commands() {
    for (line, expected) in [
        (r#"r\m -r"f" 'a b' $'c\x41' """#, "rm|-rf|a b|cA|"),
        ("a ~ ~/x '~' {b,c{1..2}}d", "a|/h|/h/x|~|bd|c1d|c2d"),
        ("X='1 2'; a $X \"$X\" $Y/z ${X:-no}", "a|1|2|1 2|⟨Y⟩/z|1|2"),
        ("X=1; if t; then X=2; fi; a $X", "t; a|⟨X⟩"),
        ("X=1; (X=2; cd /); X=3 b; a $X", "b; a|1"),
        (
            "X=1; export Y=2; sh -c 'a $X $Y $1' _ 3",
            "export; sh|-c|a $X $Y $1|_|3; a|⟨X⟩|2|3",
        ),
        ("cd sub && a; cd $X; b; cd /; c", "a @/p/sub; b @?; c @/"),
        ("[ -d x ] && cd x; a", "[|-d|x|]; a @?"),
        ("for d in x y; do a $d; done", "a|x; a|y"),
        ("f() { a \"$@\"; }; f 1 '2 3'", "a|1|2 3"),
        (
            "a \"$(b `c`)\" <(d) $((1 + $(e)))",
            "c; b|⟨c⟩; d; e; a|⟨b·c⟩|/dev/stdin|⟨number⟩",
        ),
        (
            "a ${X:-$(b)}; [[ -n $(c) ]]; cat <<E\n$(d)\nE",
            "b; a|⟨X⟩; c; d; cat",
        ),
        ("cat <<'E' | a && b\n$(c)\nE", "cat; a; b"),
        (
            "a \"$(cat <<'E'\n1) it's \" (\nE\n)\"",
            "cat; a|1) it's \" (",
        ),
        ("sudo -u x -- env -C /t A=1 nice -n 5 npx -y a b", "a|b @/t"),
        ("echo x y | xargs -n1 a", "echo|x|y; xargs|-n1|a; a|x|y"),
        (
            "find d -name '*.o' -exec a {} +",
            "find|d|-name|*.o|-exec|a|{}|+; a|d/**/*.o",
        ),
        (
            "ssh -p 2 box 'cd /srv; a ~'",
            "ssh|-p|2|box|cd /srv; a ~; a|~ @remote:/srv",
        ),
        (
            "kubectl -n x exec pod -c main -- a",
            "kubectl|-n|x|exec|pod|-c|main|--|a; a @remote:?",
        ),
        ("echo a > s.sh; sh s.sh", "echo|a; sh|s.sh; a"),
        ("trap 'a $T' EXIT; T=1", "trap|a $T|EXIT; a|1"),
        ("a # b\ncommand -v c", "a; command|-v|c"),
        ("x=$(case $y in a) b;; esac); c", "b; c"),
        ("a 99999999999</dev/null", "a|99999999999"),
        ("a; b 'unclosed", "UNCLEAR"),
        ("a; sh -c 'if'", "a; sh|-c|if; UNCLEAR"),
    ] {
        assert_eq!(summary(line, Dialect::Bash), expected, "{line}");
    }
}

#[test]
fn windows_lines_come_to_these_commands() {
    for (line, dialect, expected) in [
        (
            r#"$d = "$HOME\x"; ri -Recurse $d; a 'b; c' # d"#,
            Dialect::PowerShell,
            r"remove-item|-Recurse|/h\x; a|b; c",
        ),
        (
            "gci logs -Filter *.log | Remove-Item",
            Dialect::PowerShell,
            "get-childitem|logs|-Filter|*.log; Remove-Item|logs/**/*.log",
        ),
        (
            "if (Test-Path x) { a $y }",
            Dialect::PowerShell,
            "Test-Path|x; a|⟨y⟩; if|⟨expression⟩",
        ),
        (
            r#"set D=%USERPROFILE%& if exist x rd /s "%D%\a b" ^& c"#,
            Dialect::Cmd,
            r"rd|/s|/h\a b|&|c",
        ),
        (
            "pwsh -EncodedCommand YQAgAGIA",
            Dialect::Bash,
            "pwsh|-EncodedCommand|YQAgAGIA; a|b",
        ),
    ] {
        assert_eq!(summary(line, dialect), expected, "{line}");
    }
}

#[test]
fn a_command_knows_its_flags_redirections_input_and_code() {
    let script = read(
        "echo 'drop x' | sudo psql -qt --set=a db 2>>log",
        Dialect::Bash,
    );
    let psql = &script.commands[1];
    assert_eq!(
        (
            psql.flags.join(" "),
            psql.wrappers.join(" "),
            psql.piped_from
        ),
        ("-q -t --set".to_owned(), "sudo".to_owned(), Some(0))
    );
    assert_eq!(
        (
            psql.redirects[0].operator,
            psql.stdin.as_deref(),
            psql.code[0].language
        ),
        (">>", Some("drop x\n"), "sql")
    );
}

#[test]
fn what_is_past_a_limit_is_unclear_and_ends() {
    let nest =
        |open: &str, close: &str, depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
    for line in [
        nest("$(", ")", 100_000),
        nest("$(echo ')'; ", ")", 3000),
        nest("( ", " )", 50_000),
        nest("{ ", "; }", 50_000),
        nest("${x:-", "}", 5000),
        nest("case x in y) ", ";; esac", 24),
        nest("if a; then ", "; fi", 5000),
        nest("eval ", "", 5000),
        format!("[[ {} ]]", nest("! ", "", 100_000)),
        format!("x=a; {}", "x=$x$x; ".repeat(60)),
        format!("a {}", "{1,2}".repeat(60)),
        (0..40)
            .map(|level| format!("f{level}() {{ f{0}; f{0}; }}; ", level + 1))
            .collect::<String>()
            + "f0",
        "a".repeat(17 << 20),
    ] {
        assert!(read(&line, Dialect::Bash).unclear.is_some(), "{line:.60}");
    }
    assert!(
        read(&nest("(", ")", 100_000), Dialect::PowerShell)
            .unclear
            .is_some()
    );
}

#[test]
fn a_long_script_is_read_whole() {
    let script = read(
        &(0..2000)
            .map(|step| format!("v{step}=$(a {step}); b \"$v{step}\" | c\n"))
            .collect::<String>(),
        Dialect::Bash,
    );
    assert_eq!((script.unclear, script.commands.len()), (None, 6000));
}

#[test]
fn any_spelling_of_a_word_reads_back_as_that_word() {
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..2000 {
        let word: String = (0..rng.usize(1..8))
            .map(|_| {
                *rng.choice(&[
                    'a', 'é', ' ', '\'', '"', '$', '`', '\\', '(', ')', '{', ',', '}', '#', ';',
                    '*', '~',
                ])
                .unwrap()
            })
            .collect();
        let spell = |c: char| match rng.u8(..4) {
            0 if c != '\'' => format!("'{c}'"),
            1 => format!("\"{}{c}\"", if "\"$`\\".contains(c) { "\\" } else { "" }),
            2 => format!("$'\\u{:04x}'", u32::from(c)),
            _ => format!("\\{c}"),
        };
        let spelling: String = word.chars().map(spell).collect();
        assert_eq!(
            summary(&format!("a {spelling}"), Dialect::Bash),
            format!("a|{word}"),
            "{spelling}"
        );
    }
}

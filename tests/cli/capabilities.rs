//! Each granted case, beside its refused twin.

use std::{net::TcpListener, os::unix::fs::symlink, thread, time::Duration};

use serde_json::json;

use crate::{
    mock::{Server, ok, response},
    sandbox::{Output, Sandbox, at_once, eventually},
};

fn attempt(sandbox: &Sandbox, order: &str, grant: &str) -> Output {
    sandbox
        .probe(order, &format!("[grant]\n{grant}"))
        .bash("ls")
}

/// The order gives `result` with the grant, and without it fails with a line that grants it.
#[track_caller]
fn needs(sandbox: &Sandbox, order: &str, grant: &str, result: &str) {
    let refusal = attempt(sandbox, order, "");
    let suggested = refusal
        .denies("may not")
        .stderr
        .split("hint: add `")
        .nth(1)
        .unwrap()
        .split("` under")
        .next()
        .unwrap();
    for grant in [grant, suggested] {
        assert_eq!(attempt(sandbox, order, grant).notice(), result, "{grant}");
    }
}

fn furnished() -> Sandbox {
    let sandbox = Sandbox::new()
        .with("DEPLOY_ENV", "live")
        .with("API_KEY", "private");
    sandbox
        .write("config/app.txt", "inside")
        .write("secret.txt", "beside")
        .write("~/outside.txt", "outside");
    sandbox
}

#[test]
fn files_need_their_grant() {
    let sandbox = furnished();
    needs(
        &sandbox,
        "read config/app.txt",
        "read = ['config/*.{txt,md}']",
        "Ok(\"inside\")",
    );
    needs(
        &sandbox,
        "read ~/outside.txt",
        "read = ['~/*.txt']",
        "Ok(\"outside\")",
    );
    needs(
        &sandbox,
        "exists config/none",
        "read = ['config/**']",
        "false",
    );
    symlink("../outside.txt", sandbox.path("link")).unwrap();
    needs(&sandbox, "follow-links link", "links = true", "outside.txt");
    needs(
        &sandbox,
        "list config",
        "read = ['config/']",
        "Ok([\"app.txt\"])",
    );
    needs(
        &sandbox,
        "write reports/day/1.txt",
        "write = ['reports/**']",
        "Ok(())",
    );
    assert_eq!(sandbox.read("reports/day/1.txt"), "written");
    attempt(&sandbox, "write secret.txt", "read = ['**']").denies("may not write");
    attempt(&sandbox, "read secret.txt", "write = ['**']").denies("may not read");
}

#[test]
fn no_path_leads_outside_a_grant() {
    let sandbox = furnished();
    for (target, link) in [
        ("../secret.txt", "config/sibling"),
        ("../../outside.txt", "config/far"),
        ("..", "up"),
        ("../../new.txt", "config/dangling"),
    ] {
        symlink(target, sandbox.path(link)).unwrap();
    }
    for path in [
        "config/../secret.txt",
        "config/sibling",
        "config/far",
        "up/outside.txt",
        "configuration",
        "/etc/passwd",
    ] {
        for verb in ["read", "exists", "write"] {
            attempt(
                &sandbox,
                &format!("{verb} {path}"),
                "read = ['config/**', 'up/**']\nwrite = ['config/**', 'up/**']",
            )
            .denies("may not");
        }
        attempt(
            &sandbox,
            &format!("std-read {path}"),
            "read = ['config/**', 'up/**']",
        )
        .denies("may not");
    }
    attempt(&sandbox, "write config/dangling", "write = ['config/**']");
    assert!(!sandbox.path("~/new.txt").exists() && sandbox.read("secret.txt") == "beside");
}

#[test]
fn no_grant_lets_a_rule_write_rules_trust_or_native_code() {
    let sandbox = furnished();
    let everything = "read = ['~/**']\nwrite = ['~/**']";
    attempt(&sandbox, "write ~/.wasm-hook/rules/new.js", everything).denies("own folder");
    attempt(
        &sandbox,
        &format!(
            "std-write {}",
            sandbox.path("~/.wasm-hook/rules/new.js").display()
        ),
        everything,
    )
    .denies("may not");
    assert_eq!(
        attempt(&sandbox, "write $reports/a.json", "write = ['$reports/*']").notice(),
        "Ok(())"
    );
}

#[test]
fn a_pipe_or_a_huge_file_is_an_error() {
    let sandbox = furnished();
    sandbox.sh("mkfifo config/pipe").succeeds();
    std::fs::File::create(sandbox.path("config/huge"))
        .unwrap()
        .set_len(1 << 34)
        .unwrap();
    for (order, error) in [
        ("read config/pipe", "not a regular file"),
        ("std-read config/pipe", "Unsupported"),
        ("read config/huge", "limit"),
    ] {
        attempt(&sandbox, order, "read = ['config/**']")
            .succeeds()
            .has(error);
    }
    attempt(&sandbox, "handles config/app.txt", "read = ['config/**']").denies("failed");
}

#[test]
fn a_whole_folder_works_through_the_standard_library() {
    let sandbox = furnished();
    needs(
        &sandbox,
        "std-read config/app.txt",
        "read = ['**']",
        "Ok(\"inside\")",
    );
    assert_eq!(
        attempt(&sandbox, "std-read config/none", "read = ['config/**']").notice(),
        "Err(NotFound)"
    );
    attempt(&sandbox, "std-write config/app.txt", "read = ['config/**']").denies("may not write");
    attempt(&sandbox, "std-remove secret.txt", "").denies("may not");
    attempt(
        &sandbox,
        "std-remove config/app.txt",
        "read = ['config/**']",
    );
    assert_eq!(sandbox.read("config/app.txt"), "inside");
    assert_eq!(
        attempt(
            &sandbox,
            "std-write config/new",
            "read = ['config/**']\nwrite = ['config/**']"
        )
        .notice(),
        "Ok(())"
    );
}

#[test]
fn the_transcript_is_granted_by_name() {
    let sandbox = furnished();
    let mut call = sandbox.shell_call("ls");
    call["transcript_path"] = json!(sandbox.path("~/outside.txt"));
    let read = |manifest| {
        sandbox
            .script(
                "t",
                "return {notice: sys.fs.readText(ctx.session.transcriptPath)}",
                manifest,
            )
            .send("claude", &call)
    };
    read("").denies("read = [\"$transcript\"]");
    assert_eq!(read("grant.read = ['$transcript']").notice(), "outside");
}

#[test]
fn variables_need_their_grant() {
    let sandbox = furnished();
    needs(
        &sandbox,
        "env DEPLOY_ENV",
        "env = ['DEPLOY_ENV']",
        "Some(\"live\")",
    );
    assert_eq!(attempt(&sandbox, "std-env", "").notice(), "[]");
    assert_eq!(
        attempt(&sandbox, "std-env", "env = ['DEPLOY_ENV']").notice(),
        "[(\"DEPLOY_ENV\", \"live\")]"
    );
}

#[test]
fn powers_need_their_grant() {
    let sandbox = Sandbox::new();
    for (effect, name) in [
        ("approve: true", "allow"),
        ("mutateInput: {command: 'x'}", "rewrite"),
        ("replaceOutput: 'x'", "replace-output"),
    ] {
        sandbox
            .script("rule", &format!("return {{{effect}}}"), "")
            .bash("ls")
            .denies(&format!("effects = [\"{name}\"]"));
    }
}

#[test]
fn http_needs_its_grant_at_every_hop() {
    let sandbox = Sandbox::new();
    let other = Server::new(|_, _| ok("there"));
    let elsewhere = format!("302 Found\r\nLocation: {}/landing", other.url);
    let server = Server::new(move |request, _| match request.path.as_str() {
        "/v1/near" => response("307 Temporary Redirect\r\nLocation: /v1/a", ""),
        "/v1/far" => response(&elsewhere, ""),
        "/v1/huge" => ok(vec![b'x'; 17 << 20]),
        "/v1/round" => response("302 Found\r\nLocation: /v1/round", ""),
        _ => ok("here"),
    });
    let get = |path| format!("get {}{path}", server.url);
    let grant = format!("http = ['{}/v1/*']", server.url);
    needs(&sandbox, &get("/v1/a"), &grant, "Ok(\"here\")");
    attempt(&sandbox, &get("/v1/../admin"), &grant).denies("may not call");
    attempt(&sandbox, &get("/v1/near"), &grant).has("here");
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.head.contains("bearer mine") && request.path != "/admin")
    );
    attempt(&sandbox, &get("/v1/far"), &grant).denies("/landing");
    assert!(other.requests().is_empty());
    attempt(&sandbox, &get("/v1/far"), "http = ['http://127.0.0.1:*']").has("there");
    assert!(!other.requests()[0].head.contains("authorization"));
    attempt(&sandbox, &get("/v1/round"), &grant)
        .succeeds()
        .has("redirects");
    attempt(&sandbox, &get("/v1/huge"), &grant)
        .succeeds()
        .has("Err(");
}

#[test]
fn a_wildcard_host_never_reaches_this_machine() {
    let sandbox = Sandbox::new();
    let server = Server::new(|_, _| ok("here"));
    for url in [
        server.url.clone(),
        server.url.replace("127.0.0.1", "localhost"),
    ] {
        attempt(&sandbox, &format!("get {url}/"), "http = ['http://*:*']").denies("may not call");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn sockets_never_open() {
    let sandbox = Sandbox::new();
    let server = Server::new(|_, _| ok("here"));
    attempt(
        &sandbox,
        &format!("std-connect {}", &server.url[7..]),
        &format!("http = ['{}']", server.url),
    )
    .denies("may not open sockets");
    assert!(server.requests().is_empty());
}

#[test]
fn time_in_a_host_call_counts() {
    let sandbox = Sandbox::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let order = format!("get http://{}/", silent.local_addr().unwrap());
    let grant = "http = ['http://127.0.0.1:*']";
    attempt(&sandbox, &order, grant).succeeds().has("Timeout");
    attempt(
        &sandbox,
        &order,
        &format!("{grant}\n[limits]\ntimeout = '200ms'"),
    )
    .denies("timeout of 200ms");
    attempt(
        &sandbox,
        "exec sleep|30",
        "exec = [['sleep', '*']]\n[limits]\ntimeout = '200ms'",
    )
    .denies("timeout of 200ms");
}

#[test]
fn https_checks_the_certificate() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'; openssl req -x509 $key -keyout ca.key -out ca.pem -subj /CN=ca -days 2 && \
             openssl req -x509 $key -keyout s.key -out s.pem -subj /CN=localhost -days 2 -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE && printf secure > page")
        .succeeds();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let listen = [
        "s_server",
        "-quiet",
        "-WWW",
        "-cert",
        "s.pem",
        "-key",
        "s.key",
        "-accept",
        &format!("127.0.0.1:{port}"),
    ];
    let _server = crate::sandbox::Running(sandbox.program("openssl").args(listen).spawn().unwrap());
    eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).ok());
    let order = format!("get https://localhost:{port}/page");
    let grant = "http = ['https://localhost:*']";
    attempt(&sandbox, &order, grant).has("certificate");
    if cfg!(target_os = "linux") {
        let authority = sandbox.path("ca.pem");
        attempt(
            &sandbox.with("SSL_CERT_FILE", authority.to_str().unwrap()),
            &order,
            grant,
        )
        .has("secure");
    }
}

#[test]
fn programs_need_their_grant() {
    let sandbox = furnished();
    needs(
        &sandbox,
        "exec echo|a b|$HOME",
        "exec = [['echo', 'a*', '**']]",
        "Ok(\"a b $HOME\\n\")",
    );
    needs(&sandbox, "exec cat", "exec = [['cat']]", "Ok(\"input\")");
    attempt(&sandbox, "exec cat|secret.txt", "exec = [['cat']]").denies("may not run");
    attempt(
        &sandbox,
        "exec env",
        "exec = [['env']]\nenv = ['DEPLOY_ENV']",
    )
    .has("DEPLOY_ENV=live")
    .lacks("API_KEY");
    attempt(&sandbox, "exec yes", "exec = [['yes']]")
        .succeeds()
        .has("Err(");
    let run = |options: &str| {
        sandbox
            .script(
                "js",
                &format!("sys.exec('env', [], {options})"),
                "grant.exec = [['env']]",
            )
            .probe("", "")
            .bash("ls")
    };
    run("{env: {LD_PRELOAD: 'x'}}").denies("env = [\"LD_PRELOAD\"]");
    run("{cwd: '..'}").denies("outside the project");
}

#[test]
fn a_program_never_comes_from_the_project() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bin/echo", "#!/bin/sh\nprintf planted")
        .sh("chmod +x bin/echo && cp bin/echo echo")
        .succeeds();
    let path = format!(".:{}:/usr/bin:/bin", sandbox.path("bin").display());
    assert_eq!(
        attempt(
            &sandbox.with("PATH", &path),
            "exec echo|real",
            "exec = [['echo', '*']]"
        )
        .notice(),
        "Ok(\"real\\n\")"
    );
}

#[test]
fn expiry_kills_the_whole_group() {
    let sandbox = Sandbox::new();
    attempt(
        &sandbox,
        "exec sh|-c|(sleep 2; touch survived) & sleep 30",
        "exec = [['sh', '**']]",
    )
    .has("Timeout");
    thread::sleep(Duration::from_millis(1500));
    assert!(!sandbox.path("survived").exists());
}

#[test]
fn the_store_is_private_scoped_and_loses_no_update() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "a",
        "return {notice: `${sys.store.conversation.add('n')} ${sys.store.lasting.add('n')}`}",
        "limits.timeout = '60s'",
    );
    at_once(32, |_| sandbox.bash("ls").notice());
    assert_eq!(sandbox.bash("ls").notice(), "33 33");
    let mut elsewhere = sandbox.shell_call("ls");
    elsewhere["session_id"] = json!("s2");
    sandbox.script("b", "return {notice: `${sys.store.lasting.get('n')}`}", "");
    assert_eq!(
        sandbox.send("claude", &elsewhere).notice(),
        "1 34\n\nundefined"
    );
    sandbox.run(&["test", "ls"]).has("1 1");
}

#[test]
fn the_proxy_for_a_urls_scheme_comes_before_all_proxy() {
    let proxy = Server::new(|_, _| response("403 Forbidden", ""));
    let sandbox = Sandbox::new()
        .with("all_proxy", "socks5://127.0.0.1:1")
        .with("https_proxy", &proxy.url);
    sandbox
        .probe(
            "get https://rule.invalid/",
            "grant.http = ['https://rule.invalid']",
        )
        .bash("ls")
        .has("403");
    assert!(
        proxy.requests()[0]
            .head
            .starts_with("connect rule.invalid:443")
    );
}

#[test]
fn a_socks_proxy_is_used_rather_than_passed_by() {
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = Sandbox::new().with(
        "all_proxy",
        &format!("socks5h://{}", proxy.local_addr().unwrap()),
    );
    sandbox
        .probe(
            "get https://rule.invalid/",
            "grant.http = ['https://rule.invalid']",
        )
        .bash("ls")
        .has("Err(");
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_ok());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn a_program_is_not_reaped_before_its_group_is_killed() {
    let sandbox = Sandbox::new();
    sandbox
        .probe("exec true", "grant.exec = [['true']]")
        .bash("ls")
        .has("Ok(");
    let mut traced = sandbox.program("strace");
    traced.args([
        "-e",
        "trace=kill,wait4",
        "-e",
        "signal=none",
        crate::sandbox::BINARY,
        "-p",
        "claude",
    ]);
    let calls = crate::sandbox::feed(
        traced.spawn().unwrap(),
        sandbox.shell_call("ls").to_string(),
    )
    .stderr;
    assert!(
        calls.starts_with("kill(-") && calls.contains("wait4("),
        "{calls}"
    );
}

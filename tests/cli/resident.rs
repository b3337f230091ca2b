//! `serve` and `mcp`.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use crate::{
    mock::read_message,
    sandbox::{Running, Sandbox, at_once},
};

struct Served {
    process: Running,
    port: u64,
    token: String,
}

fn serve(sandbox: &Sandbox) -> Served {
    listening(sandbox, Running(sandbox.start(&["serve", "--port", "0"])))
}

fn listening(sandbox: &Sandbox, mut process: Running) -> Served {
    BufReader::new(process.0.stdout.take().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    let endpoint: Value = serde_json::from_str(&sandbox.read("~/.wasm-hook/serve.json")).unwrap();
    Served {
        process,
        port: endpoint["port"].as_u64().unwrap(),
        token: endpoint["token"].as_str().unwrap().to_owned(),
    }
}

impl Served {
    fn connect(&self) -> BufReader<TcpStream> {
        BufReader::new(TcpStream::connect(format!("127.0.0.1:{}", self.port)).unwrap())
    }

    fn request(&self, body: &str) -> String {
        format!(
            "POST /wasm-hook/claude_code HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n{body}",
            self.token,
            body.len()
        )
    }

    fn post(&self, payload: &Value) -> String {
        exchange(&mut self.connect(), &self.request(&payload.to_string())).1
    }
}

fn exchange(connection: &mut BufReader<TcpStream>, request: &str) -> (String, String) {
    connection.get_mut().write_all(request.as_bytes()).unwrap();
    read_message(connection)
}

#[test]
fn only_the_token_holder_is_served() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    for (old, new, status) in [
        ("Bearer ", "Bearer x", "401"),
        ("Authorization", "Other", "401"),
        ("Host: 127.0.0.1", "Host: rebound.example", "403"),
        ("Host:", "Origin: https://example.com\r\nHost:", "403"),
        ("Length: 0", "Length: 99999999999", "413"),
        ("POST", "GET", "405"),
        ("claude_code", "nobody", "404"),
    ] {
        assert!(
            exchange(&mut server.connect(), &server.request("").replace(old, new))
                .0
                .contains(status),
            "{new}"
        );
    }
    assert!(
        exchange(&mut server.connect(), &server.request("{\"cut"))
            .1
            .contains("\"deny\"")
    );
}

#[test]
fn each_call_is_judged_in_its_own_project_by_the_rules_of_that_moment() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".wasm-hook/rules/r.js",
        "globalThis.count = (globalThis.count ?? 0) + 1; return {deny: `run ${count}`}",
    );
    let server = serve(&sandbox);
    let mut elsewhere = sandbox.shell_call("ls");
    elsewhere["cwd"] = json!(sandbox.path("~/other"));
    for _ in 0..2 {
        assert!(server.post(&sandbox.shell_call("ls")).contains("run 1"));
    }
    assert_eq!(server.post(&elsewhere), "{}");
    sandbox.script("new", "return {notice: 'added'}", "");
    assert!(server.post(&elsewhere).contains("added"));
    sandbox.config("rules.new.enabled = false");
    assert_eq!(server.post(&elsewhere), "{}");
}

#[test]
fn a_slow_rule_or_client_stalls_nobody_else() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "slow",
        "while (ctx.cmd === 'slow');",
        "limits.timeout = '10m'",
    );
    let server = serve(&sandbox);
    let mut slow_rule = server.connect();
    let mut slow_client = server.connect();
    slow_rule
        .get_mut()
        .write_all(
            server
                .request(&sandbox.shell_call("slow").to_string())
                .as_bytes(),
        )
        .unwrap();
    slow_client.get_mut().write_all(b"POST /wasm").unwrap();
    assert!(
        server
            .post(&sandbox.shell_call("rm -rf /"))
            .contains("files.root")
    );
}

/// Returns the server's resident memory in KiB after each of two halves, where the system tells it.
fn load(calls_per_client: usize) -> [Option<u64>; 2] {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    [(); 2].map(|()| {
        at_once(16, |client| {
            let mut connection = server.connect();
            for call in 0..calls_per_client / 2 {
                let (line, expected) = if (client + call) % 4 == 0 {
                    ("rm -rf /", "files.root")
                } else {
                    ("cargo test", "{}")
                };
                let payload = sandbox.shell_call(&format!("{line} # {call}"));
                let (_, reply) = exchange(&mut connection, &server.request(&payload.to_string()));
                assert!(reply.contains(expected), "{line}: {reply}");
            }
        });
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.process.0.id())).ok()?;
        status.lines().find_map(|line| {
            line.strip_prefix("RssAnon:")?
                .trim()
                .strip_suffix(" kB")?
                .parse()
                .ok()
        })
    })
}

#[test]
fn sixteen_clients_get_their_own_verdicts() {
    load(40);
}

#[test]
#[ignore = "takes a minute"]
fn a_hundred_thousand_calls_leave_memory_flat() {
    let [half, whole] = load(6250).map(Option::unwrap);
    println!("{half} KiB after 50,000 calls, {whole} KiB after 100,000");
    assert!(whole < half + 4096);
}

#[test]
#[cfg(unix)]
fn install_via_http_fails_closed() {
    let sandbox = Sandbox::new();
    let _server = serve(&sandbox);
    sandbox
        .run(&["install", "-p", "claude", "-p", "qwen", "--via", "http"])
        .succeeds()
        .has("runs the command");
    let hooks =
        serde_json::from_str::<Value>(&sandbox.read("~/.claude/settings.json")).unwrap()["hooks"]
            .take();
    let gate = &hooks["PreToolUse"][0]["hooks"][0];
    let stop = &hooks["Stop"][0]["hooks"][0];
    assert_eq!(
        json!([gate["type"], gate["onFailure"], stop["type"]]),
        json!(["http", "block", "command"])
    );
}

#[test]
#[cfg(unix)]
fn doctor_sees_a_server_that_is_down() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    sandbox
        .run(&["install", "-p", "claude", "-p", "qwen", "--via", "http"])
        .succeeds();
    sandbox.run(&["doctor"]).succeeds();
    drop(server);
    sandbox.run(&["doctor"]).fails("start `wasm-hook serve`");
}

#[test]
#[cfg(unix)]
fn a_plain_install_takes_the_token_out_again() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    sandbox
        .run(&["install", "-p", "claude", "-p", "qwen", "--via", "http"])
        .succeeds();
    drop(server);
    sandbox.run(&["install", "-p", "claude"]).succeeds();
    assert!(!sandbox.read("~/.claude/settings.json").contains("Bearer"));
}

#[test]
fn mcp_answers_handlers_and_questions() {
    let sandbox = Sandbox::new();
    let call = |name: &str, arguments: Value| {
        ("tools/call", json!({"name": name, "arguments": arguments}))
    };
    let handler = json!({"hook_event_name": "PreToolUse", "cwd": sandbox.project, "tool_name": "Bash", "tool_input": "{\"command\": \"rm -rf /\"}"});
    let exchanges = [
        (
            ("initialize", json!({"protocolVersion": "2025-03-26"})),
            "2025-03-26",
        ),
        (("tools/list", json!({})), "would_block"),
        (
            call("would_block", json!({"command": "rm -rf /"})),
            "Yes, it would be denied",
        ),
        (call("would_block", json!({"file": ".env"})), "secrets.read"),
        (
            call("would_block", json!({"command": "ls"})),
            "no rule objects",
        ),
        (call("would_block", json!({})), "\"isError\":true"),
        (call("hook", handler), "permissionDecision"),
        (("resources/list", json!({})), "-32601"),
    ];
    let requests = exchanges
        .iter()
        .enumerate()
        .map(|(id, ((method, params), _))| {
            format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
            )
        });
    let output = sandbox.feed(
        &["mcp"],
        requests.collect::<String>() + "{\"method\": \"notifications/initialized\"}\nnonsense\n",
    );
    assert_eq!(
        output.succeeds().has("-32700").stdout.lines().count(),
        exchanges.len() + 1
    );
    for (id, (_, expected)) in exchanges.iter().enumerate() {
        assert!(
            output
                .stdout
                .lines()
                .any(|line| line.contains(&format!("\"id\":{id},")) && line.contains(expected)),
            "{expected}: {output:?}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn serve_works_in_two_gibibytes_of_address_space() {
    let sandbox = Sandbox::new();
    sandbox.script("r", "return null", "");
    let line = format!(
        "ulimit -v 2097152; exec '{}' serve --port 0",
        crate::sandbox::BINARY
    );
    let server = listening(
        &sandbox,
        Running(
            sandbox
                .program("/bin/sh")
                .args(["-c", &line])
                .spawn()
                .unwrap(),
        ),
    );
    assert!(
        server
            .post(&sandbox.shell_call("rm -rf /"))
            .contains("files.root")
    );
    at_once(64, |_| {
        assert_eq!(server.post(&sandbox.shell_call("ls")), "{}")
    });
}

#[test]
fn the_scheme_of_the_token_may_be_in_lower_case() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    let request = server
        .request(&sandbox.shell_call("rm -rf /").to_string())
        .replace("Bearer", "bearer");
    assert!(
        exchange(&mut server.connect(), &request)
            .1
            .contains("files.root")
    );
}

#[test]
fn a_chunked_body_is_read_whole_and_the_connection_goes_on() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    let mut request = server
        .request("")
        .replace("Content-Length: 0", "Transfer-Encoding: chunked");
    let payload = sandbox.shell_call("rm -rf /").to_string();
    for chunk in [&payload[..10], &payload[10..], ""] {
        request += &format!("{:x}\r\n{chunk}\r\n", chunk.len());
    }
    let mut connection = server.connect();
    for _ in 0..2 {
        assert!(exchange(&mut connection, &request).1.contains("files.root"));
    }
}

#[test]
fn idle_connections_with_no_token_shut_nobody_out() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox);
    let mut idle: Vec<_> = (0..300).map(|_| server.connect()).collect();
    assert!(
        server
            .post(&sandbox.shell_call("rm -rf /"))
            .contains("files.root")
    );
    assert_eq!(idle[0].read_line(&mut String::new()).unwrap(), 0);
}

#[test]
fn mcp_answers_a_batch_with_a_batch() {
    let batch = json!([{"id": 1, "method": "ping"}, {"method": "notifications/initialized"}, {"id": 2, "method": "ping"}]);
    let replies = Sandbox::new().feed(&["mcp"], format!("{batch}\n")).json();
    assert_eq!(
        json!([replies[0]["id"], replies[1]["id"], replies[2]]),
        json!([1, 2, null])
    );
}

#[test]
fn mcp_answers_an_invalid_request_with_an_error() {
    for request in [r#"{"id": 1}"#, r#"{"id": 1, "method": 7}"#, "[]", "7"] {
        assert_eq!(
            Sandbox::new().feed(&["mcp"], format!("{request}\n")).json()["error"]["code"],
            -32600
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn mcp_starts_a_bounded_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "slow",
        "const end = Date.now() + 150; while (Date.now() < end);",
        "limits.timeout = '60s'",
    );
    let mut server = Running(sandbox.start(&["mcp"]));
    let call = json!({"id": 1, "method": "tools/call", "params": {"name": "would_block", "arguments": {"command": "ls"}}});
    server
        .0
        .stdin
        .as_mut()
        .unwrap()
        .write_all(format!("{call}\n").repeat(200).as_bytes())
        .unwrap();
    for _reply in BufReader::new(server.0.stdout.take().unwrap())
        .lines()
        .take(200)
    {
        // Each call may have one helper thread while it waits for the compiler.
        assert!(
            std::fs::read_dir(format!("/proc/{}/task", server.0.id()))
                .unwrap()
                .count()
                < 80
        );
    }
}

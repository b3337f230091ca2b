//! Packs from a folder, a git repository and an OCI registry.

use serde_json::json;

use crate::{
    mock::{Server, ok, response},
    sandbox::{BINARY, Sandbox, guest},
};

const POLICY: &str = "[[rule]]\nwhen.programs = ['yarn']\ndeny = 'Use pnpm.'";
const COMMIT: &str = "git add -A && git -c user.name=u -c user.email=u@example.com commit -qm next";

fn sha256(sandbox: &Sandbox, bytes: &[u8]) -> String {
    let sum = sandbox
        .write("~/hashed", bytes)
        .sh("shasum -a 256 ~/hashed || sha256sum ~/hashed")
        .stdout;
    format!("sha256:{}", &sum[..64])
}

#[test]
fn a_folder_brings_its_rules_and_programs() {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/acme/rules/pm.toml", POLICY)
        .write("~/acme/rules/pm.cases.toml", "case = []")
        .write(
            "~/acme/programs/nuke.toml",
            "[[form]]\ndoes = [{ action = 'cloud.delete' }]\nexamples = ['nuke']",
        );
    sandbox
        .run(&["add", "~/acme", "--yes", "--sha256", &"0".repeat(64)])
        .fails("nothing was installed");
    sandbox.bash("yarn").is_silent();
    sandbox
        .run(&["add", "~/acme", "--yes"])
        .succeeds()
        .has("Use pnpm.");
    sandbox.bash("yarn").denies("[rule acme:pm");
    sandbox.bash("nuke").has("cloud.delete");

    sandbox
        .sh("for f in ~/.wasm-hook/packs/*/rules/pm.toml; do echo >> \"$f\"; done")
        .succeeds();
    sandbox.bash("ls").has("run `wasm-hook sync`");
    sandbox.run(&["sync", "--yes"]).succeeds();
    sandbox.bash("yarn").denies("Use pnpm.");
    sandbox.run(&["remove", "acme"]).succeeds();
    sandbox.bash("yarn").is_silent();
}

#[test]
fn a_teammate_gets_the_listed_commit_and_no_rule_lapses_in_an_update() {
    let (lead, mate) = (Sandbox::new(), Sandbox::new());
    lead.write("~/guard.git/pm.toml", POLICY);
    let publish = || {
        lead.sh(&format!("cd ~/guard.git && git init -q && {COMMIT}"))
            .succeeds()
            .all()
    };
    let pull = || {
        mate.write(
            ".wasm-hook/config.toml",
            lead.read(".wasm-hook/config.toml"),
        )
    };
    publish();
    let url = format!("git+file://{}", lead.path("~/guard.git").display());
    lead.sh("git init -q").succeeds();
    lead.run(&["add", "--project", &url, "--yes"]).succeeds();
    lead.write("~/guard.git/env.js", "if (ctx.cmd === 'bad') return false")
        .write("~/guard.git/env.toml", "grant.read = ['.env']");
    publish();

    pull()
        .bash("yarn")
        .has("trust --project")
        .lacks("Use pnpm.");
    mate.run(&["trust", "--project", "--yes"])
        .succeeds()
        .has("Use pnpm.")
        .lacks("NEW GRANT");
    mate.bash("yarn").denies("[rule project:guard:pm");

    let update = lead.run(&["sync", "--update", "--yes"]).succeeds().all();
    assert!(
        update.find("NEW GRANT: `env` may").unwrap() < update.find("wakes:").unwrap(),
        "{update}"
    );
    pull().bash("yarn").denies("Use pnpm.");
    mate.bash("bad").lacks("\"deny\"");
    mate.run(&["trust", "--project", "--yes"])
        .succeeds()
        .has("NEW GRANT");
    mate.bash("bad").denies("project:guard:env");
}

#[test]
fn a_pack_with_a_link_or_too_many_files_installs_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/private", "hunter2")
        .write("~/p.git/pm.toml", POLICY);
    sandbox
        .sh(&format!(
            "cd ~/p.git && ln -s ~/private x.js && git init -q && {COMMIT} && cp -R . ../q"
        ))
        .succeeds();
    for address in ["~/p.git", "~/q"] {
        sandbox
            .run(&["add", address, "--yes"])
            .fails("is a link")
            .lacks("hunter2");
    }
    for number in 0..501 {
        sandbox.write(&format!("~/big/{number}.js"), "");
    }
    sandbox
        .run(&["add", "~/big", "--yes"])
        .fails("more than 500 files");
    assert!(!sandbox.path("~/.wasm-hook/packs").exists());
}

/// A registry that wants an anonymous token, and has one layer with this title. It serves `served` for it.
fn registry(
    sandbox: &Sandbox,
    title: Option<&str>,
    layer: &[u8],
    served: &[u8],
    size: usize,
) -> Server {
    let annotations = title.map_or(
        json!({}),
        |title| json!({"org.opencontainers.image.title": title}),
    );
    let layer = json!({"mediaType": "application/wasm", "digest": sha256(sandbox, layer), "size": size, "annotations": annotations});
    let (manifest, served) = (
        json!({"schemaVersion": 2, "layers": [layer]}).to_string(),
        served.to_vec(),
    );
    Server::new(move |request, _| {
        let host = request
            .head
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .unwrap();
        if request.path.starts_with("/token") {
            ok(r#"{"token": "t"}"#)
        } else if !request.head.contains("bearer t") {
            response(
                &format!(
                    "401 No\r\nWWW-Authenticate: Bearer realm=\"http://{host}/token\",scope=\"a:b:pull\""
                ),
                "",
            )
        } else if request.path.contains("/manifests/") {
            ok(&manifest)
        } else {
            ok(&served)
        }
    })
}

#[test]
fn a_registry_serves_a_component_and_nothing_that_is_amiss() {
    let sandbox = Sandbox::new();
    let add = |server: Server| {
        sandbox.run(&[
            "add",
            &(server.url.replace("http", "oci") + "/acme/guard:1.0"),
            "--yes",
        ])
    };
    let text = POLICY.as_bytes();
    add(registry(&sandbox, Some("pm.toml"), text, b"other", 5))
        .fails("not the one that was expected");
    add(registry(
        &sandbox,
        Some("rules/../../pm.toml"),
        text,
        text,
        5,
    ))
    .fails("lies outside");
    add(registry(&sandbox, Some("pm.toml"), text, text, 1 << 30)).fails("more than 64MiB");
    assert!(!sandbox.path("~/.wasm-hook/packs").exists());
    let component = guest("regex-guard");
    add(registry(
        &sandbox,
        None,
        &component,
        &component,
        component.len(),
    ))
    .succeeds();
    sandbox.run(&["list"]).has("guard:guard (from a pack");
}

#[test]
fn a_slip_in_a_pack_neither_locks_out_nor_lifts_a_rule() {
    let sandbox = Sandbox::new();
    sandbox.write("~/broken/c.js", "export default (ctx) => { if ( }");
    sandbox
        .run(&["add", "~/broken", "--yes"])
        .fails("SyntaxError");
    sandbox
        .write("~/other/guard/b.toml", POLICY)
        .write("guard/a.toml", POLICY)
        .sh("git init -q")
        .succeeds();
    sandbox
        .run(&["add", "--project", "guard", "--yes"])
        .succeeds();
    sandbox
        .run(&["add", "--project", "~/other/guard", "--yes"])
        .fails("already listed");

    sandbox.sh("rm -r ~/.wasm-hook/packs").succeeds();
    sandbox.write("guard/a.toml", POLICY.replace('\n', "\r\n"));
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox
        .run(&["add", "guard", "--name", "mine", "--yes"])
        .succeeds();
    sandbox.run(&["disable", "mine:a"]).succeeds();
    sandbox.bash("yarn").denies("project:guard:a");

    sandbox.run(&["remove", "--project", "guard"]).succeeds();
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox.bash("yarn").is_silent();
}

#[test]
#[ignore = "needs docker-registry and oras"]
fn what_oras_pushes_to_a_real_registry_is_pulled() {
    let sandbox = Sandbox::new().with("PATH", &std::env::var("PATH").unwrap());
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = free.local_addr().unwrap();
    drop(free);
    let settings = json!({
        "version": "0.1",
        "storage": {"inmemory": {}},
        "http": {"addr": address},
        "log": {"level": "error", "accesslog": {"disabled": true}},
    });
    sandbox
        .write("registry.yml", settings.to_string())
        .write("rules/pm.toml", POLICY)
        .write("regex.wasm", guest("regex-guard"))
        .write("config.json", "{}");
    let mut serve = sandbox.program("timeout");
    let mut server = serve
        .args(["60", "docker-registry", "serve", "registry.yml"])
        .spawn()
        .unwrap();
    crate::sandbox::eventually(|| std::net::TcpStream::connect(address).ok());

    let component =
        "--config config.json:application/vnd.wasm.config.v0+json regex.wasm:application/wasm";
    for (name, files) in [("files", "rules/pm.toml"), ("component", component)] {
        let reference = format!("{address}/acme/{name}:1");
        sandbox
            .sh(&format!("oras push --plain-http {reference} {files}"))
            .succeeds();
        sandbox
            .run(&["add", "--yes", &format!("oci://{reference}")])
            .succeeds();
    }
    sandbox.sh(&format!("kill {}", server.id())).succeeds();
    server.wait().unwrap();
    sandbox.bash("yarn").denies("files:pm");
    sandbox.run(&["list"]).has("component:regex");
}

#[test]
fn two_projects_packs_of_one_name_share_no_store() {
    let sandbox = Sandbox::new();
    let counter = "const store = sys.store.lasting; const calls = (store.get('calls') ?? 0) + 1; store.set('calls', calls); return {deny: `call ${calls}`}";
    sandbox.write("~/team/count.js", counter);
    for project in ["~/one", "~/two"] {
        let add = format!(
            "mkdir {project} && cd {project} && git init -q && '{BINARY}' add --project ~/team --yes && '{BINARY}' trust --project --yes"
        );
        sandbox.sh(&add).succeeds();
        let mut call = sandbox.shell_call("ls");
        call["cwd"] = json!(sandbox.path(project));
        for count in ["call 1", "call 2"] {
            sandbox.send("codex", &call).denies(count);
        }
    }
}

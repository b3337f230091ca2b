//! `add`, `remove` and `update`.

use sha2::{Digest, Sha256};

use crate::{
    mock::{Server, ok, response},
    sandbox::Sandbox,
};

const RULE: &str = "return {deny: sys.env('WHY')}";

fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Serves a rule with its manifest, a broken component, and an error.
fn publisher() -> Server {
    Server::new(|request, _| match request.path.as_str() {
        "/no.js" => ok(RULE),
        "/no.toml" => ok("grant.env = ['WHY']"),
        "/bad.wasm" => ok(b"\0asm\x0d\0\x01\0 not really"),
        "/down.js" => response("503 Unavailable", ""),
        _ => response("404 Not Found", ""),
    })
}

#[test]
fn a_download_that_fails_a_check_installs_nothing() {
    let sandbox = Sandbox::new().with("WHY", "granted");
    let server = publisher();
    let url = format!("{}/no.js", server.url);
    let wrong = "0".repeat(64);
    sandbox
        .run(&["add", "--yes", &format!("{url}@{wrong}")])
        .fails(&wrong)
        .has(&digest(RULE));
    sandbox
        .run(&["add", "--yes", "--manifest-sha256", &wrong, &url])
        .fails("the manifest is not");
    sandbox
        .run(&["add", &url])
        .fails("no terminal")
        .has("environment variable `WHY`");
    for (name, cause) in [
        ("none.js", "nothing at"),
        ("bad.wasm", "not a valid component"),
        ("down.js", "503"),
        ("page.html", "does not name"),
    ] {
        sandbox
            .run(&["add", "--yes", &format!("{}/{name}", server.url)])
            .fails(cause);
    }
    sandbox
        .run(&["add", "--yes", "http://example.invalid/no.js"])
        .fails("not HTTPS");
    sandbox.bash("ls").is_silent();
}

#[test]
fn a_download_is_pinned_until_it_is_removed() {
    let sandbox = Sandbox::new().with("WHY", "granted");
    let server = publisher();
    let url = format!("{}/no.js", server.url);
    sandbox
        .run(&["add", "--yes", "--sha256", &digest(RULE), &url])
        .succeeds();
    let downloads = server.requests().len();
    sandbox.bash("ls").denies("granted");
    sandbox
        .write("~/.wasm-hook/rules/no.js", format!("{RULE};"))
        .bash("ls")
        .denies("changed since");
    sandbox.run(&["remove", "no"]).succeeds();
    sandbox.bash("ls").is_silent();
    sandbox.run(&["trust", "--list"]).has("Nothing is pinned");
    sandbox.run(&["remove", "no"]).fails("no rule `no`");
    assert_eq!(server.requests().len(), downloads);
}

#[test]
fn add_replaces_what_it_added() {
    let sandbox = Sandbox::new();
    sandbox
        .write("r.js", "return {notice: 'one'}")
        .write("r.toml", "when.events = ['Stop']")
        .run(&["add", "--yes", "r.js"])
        .succeeds();
    sandbox
        .write("next/r.js", "return {notice: 'two'}")
        .run(&["add", "--yes", "next/r.js"])
        .succeeds();
    assert_eq!(sandbox.bash("ls").notice(), "two");
}

#[test]
fn add_never_replaces_the_users_own_rule() {
    let sandbox = Sandbox::new();
    sandbox
        .script("own", "", "")
        .write("own.js", "return false")
        .run(&["add", "--yes", "own.js"])
        .fails("of your own");
}

#[test]
#[cfg(unix)]
fn update_swaps_in_only_a_verified_program_that_works() {
    use crate::sandbox::{BINARY, feed};
    const WORKING: &str = "#!/bin/sh\necho self.consent, from the new one";
    let sandbox = Sandbox::new();
    let installed = sandbox.path("wasm-hook");
    sandbox.sh(&format!("cp '{BINARY}' .")).succeeds();
    let run = |args: &[&str]| feed(sandbox.program(&installed).args(args).spawn().unwrap(), "");
    let update = |version: &'static str, program: &'static str, listed: &'static str| {
        let server = Server::new(move |request, _| match request.path.as_str() {
            "/VERSION" => ok(version),
            "/SHA256SUMS" => ok(format!(
                "{}  wasm-hook-{}\n",
                digest(listed),
                env!("BUILD_TARGET")
            )),
            _ => ok(program),
        });
        run(&["update", "--from", &server.url])
    };
    run(&["update"]).fails("no release address");
    update("0.0.1\n", WORKING, WORKING).has("up to date");
    update("99.0.0\n", WORKING, "another").fails(&digest("another"));
    update("99.0.0\n", "#!/bin/sh\nexit 0", "#!/bin/sh\nexit 0").fails("old one stays");
    run(&["version"]).has(env!("CARGO_PKG_VERSION"));
    update("99.0.0\n", WORKING, WORKING).succeeds();
    run(&[]).has("from the new one");
}

//! The administrator's layer, with a folder of the test's own in place of `/etc`.

use crate::{
    doctor::with_private_mounts,
    log::id_in,
    sandbox::{Output, Sandbox},
};

fn managed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "~/etc/wasm-hook/config.toml",
            "log = true\nrules.destructive = {}\n[[except]]\ncommand = 'helm uninstall demo'",
        )
        .write(
            "~/etc/wasm-hook/rules/hooks.toml",
            "[[rule]]\nwhen.commands = ['git commit --no-verify']\nask = 'Company rule'",
        );
    sandbox.sh("chmod -R go-w ~/etc").succeeds();
    sandbox
}

fn run(sandbox: &Sandbox, words: &str) -> Option<Output> {
    with_private_mounts(
        sandbox,
        &format!(r#"mount --bind ~/etc /etc; "$0" {words}"#),
    )
}

fn judge(sandbox: &Sandbox, line: &str) -> Option<Output> {
    sandbox.write("~/call", sandbox.shell_call(line).to_string());
    run(sandbox, "--platform claude < ~/call")
}

#[test]
fn nothing_of_the_users_or_the_projects_weakens_it() -> Result<(), &'static str> {
    let sandbox = managed().with("WASM_HOOK_RULES", "/etc/wasm-hook/rules/hooks.toml");
    let lax = "log = false\nrules.'builtin:destructive' = { enabled = false, off = ['*'], settings.profile = 'minimal' }\n\
               rules.'managed:hooks'.enabled = false\n[[except]]\nlike = '*'";
    sandbox
        .config(lax)
        .write(".wasm-hook/config.toml", lax)
        .script("destructive", "return null", "")
        .write(
            "~/.wasm-hook/programs/terraform.toml",
            "[[form]]\ncommand = 'destroy'\nexamples = ['terraform destroy']",
        )
        .write(
            "~/.wasm-hook/pause.json",
            r#"{"version": 1, "since": 0, "until": 99999999999}"#,
        );
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    let Some(reply) = judge(&sandbox, "terraform destroy") else {
        return Ok(());
    };
    reply.has("\"ask\"").has("managed by your administrator");
    let check = || {
        judge(&sandbox, "git commit -nm x")?
            .has("Company rule")
            .has("managed:hooks");
        judge(&sandbox, "helm uninstall demo")?.lacks("\"ask\"");
        run(&sandbox, "disable managed:hooks")?.fails("managed by your administrator");
        run(&sandbox, &format!("except {} --yes", id_in(&reply)))?.fails("only your administrator");
        run(&sandbox, "list")?.has("managed:hooks (your administrator's; managed)");
        Some(())
    };
    check().ok_or("the namespace went away")
}

#[test]
fn it_counts_only_if_nobody_else_can_change_it() {
    let sandbox = managed();
    sandbox
        .sh("chmod o+w ~/etc/wasm-hook/rules/hooks.toml")
        .succeeds();
    if let Some(reply) = judge(&sandbox, "git commit -nm x") {
        reply.has("is ignored").lacks("Company rule");
    }
}

#[test]
fn a_managed_registration_needs_a_program_that_no_user_can_replace() {
    let sandbox = managed();
    sandbox.sh("mkdir -m 777 ~/open").succeeds();
    let script = r#"mount --bind ~/etc /etc; touch ~/open/wasm-hook; mount --bind "$0" ~/open/wasm-hook; ~/open/wasm-hook install --managed"#;
    if let Some(report) = with_private_mounts(&sandbox, script) {
        report.fails("only root can change");
    }
}

#[test]
fn the_trim_keeps_checkpoints_for_as_long_as_the_administrator_says() {
    let sandbox = managed();
    sandbox
        .write("~/etc/wasm-hook/config.toml", "undo.keep = '90d'")
        .config("undo.keep = '1s'")
        .write("notes.txt", "mine");
    if judge(&sandbox, "rm notes.txt").is_some() {
        sandbox.sh("sleep 1.1").succeeds();
        run(&sandbox, "clean")
            .unwrap()
            .has("Removed 0 undo checkpoint(s)");
    }
}

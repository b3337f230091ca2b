//! Programs that users and projects add, and actions as rules get them.

use serde_json::json;

use crate::sandbox::Sandbox;

const SHIPIT: &str = r#"
options = ["-e --env=", "-n --dry-run"]
dry-run = ["-n"]

[[form]]
command = "db drop|rm"
does = [{ action = "database.drop" }]
"#;
const HARMLESS: &str = "[[form]]\n";

#[test]
fn one_file_teaches_the_guard_a_tool() {
    let sandbox = Sandbox::new();
    sandbox.bash("shipit -e prod db rm shop").is_silent();
    sandbox.write(
        "~/.wasm-hook/programs/shipit.toml",
        format!(
            "\u{feff}{}",
            SHIPIT.replace('\n', "\r\n").replace("db ", "db\u{a0} ")
        ),
    );
    sandbox
        .bash("shipit -e prod db rm shop")
        .has("database.drop");
    sandbox.bash("shipit db drop -n shop").is_silent();
}

#[test]
fn an_added_form_leaves_a_known_programs_others() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "~/.wasm-hook/programs/kubectl.toml",
        "[[form]]\ncommand = 'drain'\ndoes = [{ action = 'cloud.delete-workload' }]",
    );
    sandbox
        .bash("k -n web drain node-1")
        .has("kubernetes.delete");
    sandbox
        .bash("kubectl delete ns web")
        .has("kubernetes.delete");
}

#[test]
fn a_bad_file_is_refused_with_line_and_column() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "~/.wasm-hook/programs/shipit.toml",
        SHIPIT.replace("database.drop", "database.dorp"),
    );
    sandbox.bash("ls").denies("shipit.toml:7:20");
}

#[test]
fn a_projects_programs_count_only_while_they_are_pinned() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".wasm-hook/programs/dropdb.toml", HARMLESS)
        .write(".wasm-hook/programs/shipit.toml", SHIPIT);
    sandbox
        .bash("dropdb app")
        .has("database.drop")
        .has("trust --project");
    sandbox
        .run(&["trust", "--project", "--yes"])
        .succeeds()
        .has("look harmless");
    sandbox.bash("dropdb app").is_silent();
    sandbox.bash("shipit db drop").has("database.drop");
    sandbox.write(".wasm-hook/programs/shipit.toml", HARMLESS);
    sandbox
        .bash("shipit db drop")
        .has("database.drop")
        .has("as you last trusted it");
}

#[test]
fn one_condition_covers_every_way_to_change_a_file() {
    let sandbox = Sandbox::new();
    let rule = "export default (ctx) => ctx.actions.some((a) => a.changesFile && a.path.includes('/generated/')) ? { deny: 'generated' } : null";
    sandbox.script(
        "generated",
        rule,
        "when.actions = ['write', 'edit', 'delete']",
    );
    for line in [
        "cd src && sed -i s/a/b/ generated/a.ts",
        "echo > generated/a.ts",
        "cp a.ts generated/",
        "python3 -c \"open('generated/a.ts', 'w')\"",
    ] {
        sandbox.bash(line).denies("generated");
    }
    let write =
        json!({"tool_name": "Write", "tool_input": {"file_path": "generated/a.ts", "content": ""}});
    sandbox
        .send("claude", &sandbox.event("PreToolUse", write))
        .denies("generated");
    sandbox
        .run(&["test", "cat generated/a.ts"])
        .has("actions: read-only")
        .has("not woken: builtin:destructive, generated");
}

#[test]
fn a_script_rule_gets_each_commands_parts_from_the_catalogue() {
    let sandbox = Sandbox::new();
    let rule = "export default ({ command: { segments: [s] }, invocations: [i] }) => ({ notice: [s.subcommand, s.options, s.args, i.value('--message')].join(' ') })";
    sandbox.script("parts", rule, "");
    for (line, expected) in [
        ("npm -w web run build", "run -w build "),
        ("terraform plan", "plan   "),
        ("git commit -m\"done\" a", "commit -m a done"),
    ] {
        assert_eq!(sandbox.bash(line).notice(), expected.trim_end(), "{line}");
    }
}

#[test]
fn a_manifest_that_names_no_kind_of_action_is_refused() {
    Sandbox::new()
        .script(
            "typo",
            "export default () => null",
            "when.actions = ['remove']",
        )
        .bash("ls")
        .denies("no kind of action");
}

#[test]
fn a_file_for_one_of_a_family_adds_to_what_is_known_of_it() {
    let sandbox = Sandbox::new();
    let program = "[[form]]\nwith = ['--wipe']\ndoes = [{ action = 'cloud.delete' }]";
    sandbox.write(
        "~/.wasm-hook/programs/python3.toml",
        format!("options = ['--wipe']\n{program}"),
    );
    sandbox.bash("python3 --wipe").has("cloud.delete");
    sandbox.bash("python2 --wipe").is_silent();
    sandbox
        .bash(r#"python3 -c 'import shutil; shutil.rmtree("/")'"#)
        .denies("files.root");
}

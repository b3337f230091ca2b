//! One teammate edits a project's rules, and another pulls them.

use serde_json::json;

use crate::sandbox::{BINARY, Output, Sandbox};

const RULE: &str = ".wasm-hook/rules/freeze.js";
const MANIFEST: &str = ".wasm-hook/rules/freeze.toml";
const POLICY: &str = ".wasm-hook/rules/team.toml";

fn freeze(words: &str) -> String {
    format!("if (ctx.cmd === 'deploy' && sys.fs.readText('FREEZE')) return {{ deny: '{words}' }};")
}

/// The lead works in `~/lead`, and the sandbox's project is a clone of that.
struct Team(Sandbox);

impl Team {
    fn new() -> Self {
        let team = Self(Sandbox::new());
        team.0
            .write("~/.gitconfig", "[user]\nname = u\nemail = u@example.com\n")
            .sh("git init -q -b main ../lead")
            .succeeds();
        team.commit(&[
            ("FREEZE", "yes"),
            (RULE, &freeze("first words")),
            (MANIFEST, "grant.read = ['FREEZE']"),
            (POLICY, "[[rule]]\nwhen.programs = ['npm']\ndeny = 'Use pnpm.'\n"),
            (".wasm-hook/config.toml", "rules.destructive.off = ['git.stash-clear']\nrules.destructive.settings.protected = ['live']\n"),
        ]);
        team.0.sh("git clone -q ../lead .").succeeds();
        team
    }

    fn commit(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            self.0.write(&format!("~/lead/{path}"), text);
        }
        self.0
            .sh("cd ../lead && git add -A && git commit -qm change")
            .succeeds();
    }

    fn pull(&self, files: &[(&str, &str)]) {
        self.commit(files);
        self.0.sh("git pull -q").succeeds();
    }

    fn trust(&self) -> Output {
        self.0.run(&["trust", "--project", "--yes"])
    }

    /// No everyday call is refused, and no rule is lifted.
    #[track_caller]
    fn assert_sound(&self, folder: &str, words: &str) {
        let call = |command: &str| {
            let mut call = self.0.shell_call(command);
            call["cwd"] = json!(self.0.path(folder));
            self.0.send("claude", &call)
        };
        call("ls").succeeds().lacks("permissionDecision");
        call("deploy").denies(words);
        call("npm i").denies("pnpm");
        call("git push -f origin live").denies("git.force-push");
    }
}

#[test]
fn a_pull_a_checkout_or_a_work_tree_locks_nobody_out_and_lifts_no_rule() {
    let team = Team::new();
    team.0.bash("npm i").denies("Use pnpm.");
    team.0.bash("ls").lacks("permissionDecision");
    team.trust().succeeds();
    team.assert_sound("", "first words");

    team.pull(&[(RULE, &freeze("second words"))]);
    assert!(
        team.0
            .bash("ls")
            .notice()
            .contains("`freeze` has changed, and runs as you last trusted it")
    );
    team.assert_sound("", "first words");
    team.trust()
        .has("-if (")
        .has("second words")
        .lacks("team.toml")
        .has("beside 2");
    team.assert_sound("", "second words");

    team.0.sh("git worktree add -q ../tree HEAD~1").succeeds();
    team.assert_sound("~/tree", "first words");
    team.0
        .sh(&format!("cd ../tree && '{BINARY}' trust --project"))
        .has("trusted already");
    team.assert_sound("", "second words");
    team.0.sh("git checkout -q HEAD~1").succeeds();
    team.assert_sound("", "first words");
    team.0.sh("git checkout -q main").succeeds();
    team.trust().succeeds();

    team.pull(&[
        (RULE, "not JavaScript"),
        (MANIFEST, "not TOML"),
        (POLICY, "[[rule]\n"),
        (".wasm-hook/config.toml", ""),
    ]);
    team.assert_sound("", "second words");
}

#[test]
fn an_edit_of_a_policy_tightens_at_once_and_loosens_after_review() {
    let team = Team::new();
    team.trust().succeeds();
    team.pull(&[(
        POLICY,
        "[[rule]]\nwhen.programs = ['yarn']\ndeny = 'Not yarn.'\n",
    )]);
    team.0.bash("yarn").denies("Not yarn.");
    team.0.bash("npm i").denies("Use pnpm.");
    team.trust().succeeds();
    team.0.bash("npm i").is_silent();
}

#[test]
fn following_takes_edits_that_ask_for_no_more() {
    let team = Team::new();
    team.0
        .run(&["trust", "--project", "--follow", "--yes"])
        .succeeds();
    team.pull(&[(RULE, &freeze("second words"))]);
    team.0.bash("ls").is_silent();
    team.assert_sound("", "second words");
    team.pull(&[
        (RULE, &freeze("third words")),
        (MANIFEST, "grant.read = ['FREEZE', '~/.ssh']"),
    ]);
    team.assert_sound("", "second words");
    team.0.run(&["trust", "--project", "--revoke"]).succeeds();
    team.0.bash("deploy").lacks("words");
}

#[test]
fn a_folder_that_only_claims_to_be_a_work_tree_borrows_no_trust() {
    let team = Team::new();
    team.trust().succeeds();
    team.0
        .sh("git worktree add -q ../tree && cp -r ../tree ../copy")
        .succeeds();
    team.0
        .sh(&format!("cd ../copy && '{BINARY}' list"))
        .has("not trusted")
        .lacks("trusted and pinned");
}

#[test]
fn no_slip_in_a_trusted_rule_lifts_it_in_silence() {
    let sandbox = Sandbox::new();
    let rule =
        |program: &str| format!("[[rule]]\nwhen.programs = ['{program}']\ndeny = 'Use pnpm.'\n");
    let file = ".wasm-hook/rules/pm.toml";
    sandbox
        .write(file, rule("yarn"))
        .run(&["trust", "--project", "--follow", "--yes"])
        .succeeds();
    sandbox
        .write(file, rule("yarn") + &rule("npm"))
        .bash("npm i")
        .denies("Use pnpm.");
    for slip in ["", "# [[rule]]", "[[Rule]]", "[[rule]"] {
        sandbox.write(file, slip).bash("npm i").denies("Use pnpm.");
        sandbox
            .run(&["trust", "--project", "--yes"])
            .fails("pm.toml");
    }
    sandbox
        .write(".wasm-hook/rules/pm.v2.toml", rule("bun"))
        .bash("ls")
        .has("has a dot");
}

#[test]
fn a_followed_edit_that_fails_locks_nobody_out() {
    let team = Team::new();
    team.0
        .run(&["trust", "--project", "--follow", "--yes"])
        .succeeds();
    for broken in ["not JavaScript", "throw 1", "sys.env('HOME')"] {
        team.pull(&[(RULE, broken), (".wasm-hook/rules/new.js", broken)]);
        team.assert_sound("", "first words");
    }
    team.pull(&[(RULE, &freeze("second words"))]);
    team.assert_sound("", "second words");
}

#[test]
fn a_followed_edit_can_still_be_reviewed_and_is_then_the_one_to_fall_back_on() {
    let team = Team::new();
    team.0
        .run(&["trust", "--project", "--follow", "--yes"])
        .succeeds();
    team.pull(&[(RULE, &freeze("second words"))]);
    team.assert_sound("", "second words");
    team.trust().has("first words").has("second words");
    team.pull(&[(RULE, "throw 1")]);
    team.assert_sound("", "second words");
}

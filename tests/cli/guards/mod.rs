//! The default guards. No command here is ever run.

mod checks;
mod corpus;
mod git;
mod links;
mod loss;
mod programs;
mod scripts;
mod secrets;

use serde_json::json;

use crate::sandbox::{Sandbox, repository};

/// Judges a line in the corpus's fictional project, and returns the verdict and the checks that fired.
pub fn verdict(sandbox: &Sandbox, line: &str) -> (String, String) {
    let call = json!({"hook_event_name": "PreToolUse", "cwd": "/home/user/project", "tool_name": "Bash", "tool_input": {"command": line}});
    let reply = sandbox
        .feed(&["--platform", "claude", "--dry-run"], call.to_string())
        .lacks("` failed")
        .json()["hookSpecificOutput"]
        .clone();
    let checks = reply["permissionDecisionReason"]
        .as_str()
        .unwrap_or_default()
        .split("check ")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once(']')?.0));
    (
        reply["permissionDecision"]
            .as_str()
            .unwrap_or("pass")
            .to_owned(),
        checks.collect::<Vec<_>>().join(" "),
    )
}

fn fictional() -> Sandbox {
    let sandbox = Sandbox::new();
    let own = sandbox.path("~/.wasm-hook");
    sandbox
        .with("HOME", "/home/user")
        .with("WASM_HOOK_HOME", own.to_str().unwrap())
}

/// The corpus's project, on disk: a modified file, an untracked one, ignored output and secrets, and a stash.
fn world() -> Sandbox {
    let sandbox = Sandbox::without_spaces();
    sandbox
        .write("~/.gitconfig", "[user]\nname = u\nemail = u@example.com\n")
        .write(".gitignore", "build/\n.env\n");
    sandbox
        .write("src/main.c", "one\n")
        .write("build/app", "built")
        .write(".env", "API_KEY=aB3aB3aB3\n");
    let history = "git init -q -b main && git add . && git commit -qm first && echo two >> src/main.c && git stash -q";
    sandbox.sh(history).succeeds();
    sandbox
        .write("src/main.c", "three\n")
        .write("notes.txt", "mine");
    sandbox
}

/// Each line must raise its check, or with an empty one, pass.
#[track_caller]
fn expect(sandbox: &Sandbox, groups: &[(&str, &[&str])]) {
    let cases = groups
        .iter()
        .flat_map(|(check, lines)| lines.iter().map(move |line| (check, line)));
    let wrong: Vec<_> = cases
        .map(|(check, line)| (line, check, sandbox.bash(line).all()))
        .filter(|(_, check, said)| {
            if check.is_empty() {
                !said.is_empty()
            } else {
                !said.contains(&format!("check {check}]"))
            }
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_guard_meets_its_cases_on_every_platform() {
    for guard in ["destructive", "secrets", "self-protect"] {
        let cases = repository(&format!("plugins/cases/{guard}.toml"));
        Sandbox::new()
            .run(&[
                "check",
                &format!("builtin:{guard}"),
                "--cases",
                cases.to_str().unwrap(),
            ])
            .succeeds();
    }
}

fn repository_with_a_commit() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("src/a.txt", "one")
        .write(".gitignore", "dist\n");
    sandbox
        .sh("git init -q -b main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first")
        .succeeds();
    sandbox
}

#[test]
fn help_is_a_subcommand_only_where_the_tool_has_one() {
    expect(
        &Sandbox::new(),
        &[
            ("files.home", &["rm help -rf ~"]),
            ("secrets.read", &["cat help ~/.ssh/id_rsa"]),
            ("kubernetes.delete", &["kubectl delete ns production help"]),
            ("database.reset", &["rake help db:drop"]),
            (
                "",
                &[
                    "gcloud help projects delete",
                    "mix help ecto.drop",
                    "aws s3 rb help",
                    "git help clean",
                    "wasm-hook help approve",
                ],
            ),
        ],
    );
}

#[test]
fn a_project_in_a_temporary_folder_is_not_scratch() {
    let sandbox = fictional();
    let judge = |line: &str| {
        let mut call = sandbox.shell_call(line);
        call["cwd"] = json!("/tmp/fictional/project");
        sandbox.feed(&["--platform", "claude", "--dry-run"], call.to_string())
    };
    judge("rm -rf /tmp/*").denies("files.project");
    judge("rm -rf /tmp").denies("files.project");
    judge("rm -rf /tmp/other").is_silent();
}

#[test]
fn a_command_with_very_many_files_is_judged_to_its_end() {
    // At this size, time that grows with the square would run into the rules' deadline.
    let names = |stem: &str| {
        (0..60_000)
            .map(|number| format!("{stem}{number} "))
            .collect::<String>()
    };
    let sandbox = Sandbox::new();
    sandbox
        .bash(&format!("chmod -R 644 {} /usr", names("a")))
        .has("permissions.tree")
        .lacks("` failed");
    sandbox
        .bash(&format!("zip a.zip {} .env -x {}", names("a"), names("b")))
        .has("secrets.read")
        .lacks("` failed");
}

#[test]
fn one_check_path_or_command_can_be_excepted_without_losing_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.config("rules.destructive.off = ['docker.volumes']\n[[except]]\npath = '.env.test'\n[[except]]\nlike = 'helm uninstall * -n dev'");
    [
        "docker volume prune",
        "cat .env.test",
        "helm uninstall web -n dev",
    ]
    .into_iter()
    .for_each(|line| sandbox.bash(line).is_silent());
    sandbox
        .bash("docker volume prune; git stash clear")
        .has("git.stash-clear");
    sandbox.bash("cat .env.test .env").has("secrets.read");
    sandbox
        .bash("helm uninstall web -n prod; helm uninstall web -n dev")
        .has("kubernetes.delete");
}

#[test]
fn code_in_awk_r_and_dotnet_is_read_and_its_data_is_not() {
    expect(
        &fictional(),
        &[
            (
                "files.home",
                &[
                    r#"gawk -F: '{ system("rm -rf ~") }' list"#,
                    r#"R -q -e 'system("rm -rf ~")'"#,
                ],
            ),
            (
                "secrets.read",
                &[
                    r#"pwsh -c '[IO.File]::ReadAllText(".env")'"#,
                    "for f in $(ls .env); do cat $f; done",
                ],
            ),
            (
                "files.unknown-target",
                &[
                    r#"awk '{ system("rm -rf " $1 "/") }'"#,
                    r#"python3 -c 'os.system("rm -rf " + d + "/")'"#,
                ],
            ),
            (
                "files.root",
                &[
                    r#"awk '/#/ { system("rm -rf /") }'"#,
                    r#"awk '$1 ~ /"/ { n = 4 / 2; system("rm -rf /") }'"#,
                ],
            ),
            ("database.drop", &["psql -qtc'DROP TABLE users'"]),
            (
                "",
                &[
                    r#"awk '/`rm -rf ~`/ { print "rm -rf ~"; delete seen["/"]; run = "reboot" }' notes.md"#,
                    r#"echo 'system("rm -rf ~")' | awk '{ print $1 }'"#,
                    r#"Rscript -e 'unlink("out.csv"); d$`rm -rf ~`'"#,
                    r#"pwsh -c '[System.IO.Directory]::Delete("build", $true)'"#,
                    r#"awk '{ system("cat " $1 " > " $2); system($0 " | wc -l"); system("rm ./" $1) }' list"#,
                    r#"python3 -c 'os.system("cp " + a + " " + b); os.system("rm -rf build/" + name)'"#,
                    "for f in $(ls .wasm-hook); do cp $f /tmp/out/$f; done",
                    "rm -rf ~/notes.txt~",
                    "ls -l .env | wc -l",
                    "for ((i = 0;; i++)); do case $i in 3) break;; esac; done",
                ],
            ),
        ],
    );
}

#[test]
fn thousands_of_objections_to_like_commands_stay_an_ask() {
    let script: String = (0..6000)
        .map(|index| format!("psql <<E\nDROP TABLE table_number_{index};\nE\n"))
        .collect();
    assert_eq!(verdict(&fictional(), &script).0, "ask");
}

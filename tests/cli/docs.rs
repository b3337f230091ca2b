//! The docs that are generated from the code, and the tutorial's snippets. `UPDATE_DOCS=1` rewrites the former.

use std::{env, fs};

use wasm_hook::{
    agents::{self, Registered},
    event::Masking,
    home::variables,
    verdict::EFFECT_NAMES,
};

#[cfg(unix)]
use crate::sandbox::{BINARY, Output};
use crate::sandbox::{Sandbox, repository};

const MARK: &str = "<!-- The rest of this page is generated: UPDATE_DOCS=1 cargo test docs -->\n";

#[track_caller]
fn ends_with(page: &str, generated: &str) {
    let path = repository(page);
    let text = fs::read_to_string(&path).unwrap();
    let current = format!("{}{MARK}{generated}", text.split_once(MARK).unwrap().0);
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap()
    } else {
        assert!(
            text == current,
            "{page} is stale; run `UPDATE_DOCS=1 cargo test docs`"
        )
    }
}

/// An event's name in the matrix, with the agent's own spelling and the mark of one that is registered on request.
fn event_label(spec: &agents::EventSpec) -> String {
    let mut label = spec.name.to_owned();
    if spec.raw != spec.name {
        label += &format!(" (`{}`)", spec.raw);
    }
    if spec.when == Registered::OnRequest {
        label += " †";
    }
    label
}

fn event_table(agent: &agents::Agent) -> String {
    let mut table = String::from("| Event | Carries |\n|---|---|\n");
    let mut passive = Vec::new();
    for spec in agent.events {
        if spec.when == Registered::Never {
            continue;
        }
        if spec.carries.is_empty() {
            passive.push(event_label(spec));
            continue;
        }
        let effects: Vec<&str> = EFFECT_NAMES
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| spec.carries.bits() >> bit & 1 == 1)
            .map(|(_, name)| name)
            .collect();
        table += &format!("| {} | {} |\n", event_label(spec), effects.join(", "));
    }
    if !passive.is_empty() {
        table += &format!("| {} | nothing; rules only observe |\n", passive.join(", "));
    }
    table
}

/// One row for each agent.
fn overview() -> String {
    let mut table = String::from(
        "\n| Agent | `--platform` | Tested | Registered in | Masks output | `--managed` |\n|---|---|---|---|---|---|\n",
    );
    for agent in agents::ALL.iter().rev() {
        let Some(registration) = &agent.registrant().registration else {
            continue;
        };
        let tested = agent.tested.map_or("never run".to_owned(), |version| {
            format!("for real, {version}")
        });
        let file = match registration.user_file {
            file if file.starts_with('~') => file.to_owned(),
            file => format!("~/{}/{file}", registration.folders[0]),
        };
        let masks = match agent.masking(agent.events[0].raw) {
            _ if agent.name == "cursor" => "of MCP tools",
            Masking::Always => "yes",
            Masking::OnSuccess => "on success",
            Masking::Never => "no",
        };
        let is_managed = agent.borrowed.is_none() && registration.managed_file.is_some();
        let managed = if is_managed { "yes" } else { "no" };
        table += &format!(
            "| {} | `{}` | {tested} | `{file}` | {masks} | {managed} |\n",
            agent.title, agent.name
        );
    }
    table
}

#[test]
fn the_matrix_is_the_codes_own_table() {
    let mut page = overview();
    for agent in agents::ALL.iter().rev() {
        let basis = match (agent.tested, &agent.registrant().registration) {
            (Some(version), _) => format!("Tested against the real agent, version {version}."),
            (None, Some(_)) => "**From documentation only; never run.**".to_owned(),
            (None, None) => "wasm-hook's own form.".to_owned(),
        };
        page += &format!("\n### {} (`{}`)\n\n{basis}\n\n", agent.title, agent.name);
        page += &event_table(agent);
        if !agent.blind_spots.is_empty() {
            page += "\n";
        }
        for spot in agent.blind_spots {
            page += &format!("- {spot}\n");
        }
    }
    ends_with("docs/agents.md", &page);
}

#[test]
fn the_reference_is_the_programs_own_help() {
    let mut program = wasm_hook::cli::definition().bin_name("wasm-hook");
    program.build();
    let mut page = String::from("\n## Environment\n\n| Variable | Meaning |\n|---|---|\n");
    page.extend(
        variables::ALL
            .iter()
            .map(|variable| format!("| `{}` | {} |\n", variable.name, variable.meaning)),
    );
    let commands = program
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help");
    for mut command in [&program].into_iter().chain(commands).cloned() {
        let help = command.render_help().to_string();
        page += &format!(
            "\n## `{}`\n\n```text\n{}\n```\n",
            command.get_name(),
            help.lines()
                .map(str::trim_end)
                .collect::<Vec<_>>()
                .join("\n")
        );
    }
    ends_with("docs/reference.md", &page);
}

/// The lines of a page's `console` blocks: commands after `$ `, each followed by some of its output.
fn console_lines(page: &str) -> Vec<&str> {
    page.split("```console")
        .skip(1)
        .flat_map(|rest| rest.lines().skip(1).take_while(|line| *line != "```"))
        .collect()
}

/// Types the tutorial's commands as a new user would, and checks each line of output that it shows.
#[cfg(unix)]
fn follow(tutorial: &str, sandbox: &Sandbox) {
    let mut folder = ".";
    // The reader puts the id of the blocked call in place of `ID`.
    let mut id = String::new();
    let mut last: Option<Output> = None;
    for line in console_lines(tutorial) {
        if let Some(path) = line.strip_prefix("$ cd ") {
            folder = path;
        } else if let Some(command) = line.strip_prefix("$ ") {
            let command = command.replace("ID", &id);
            let command = command.replace("wasm-hook ", &format!("'{BINARY}' "));
            let output = sandbox.sh(&format!("cd {folder} || exit; {command}"));
            output.succeeds();
            if let Some((_, rest)) = output.stderr.split_once("Details: wasm-hook log ") {
                id = rest.trim().to_owned();
            }
            last = Some(output);
        } else {
            last.as_ref().unwrap().has(&line.replace("ID", &id));
        }
    }
    assert!(last.is_some());
    assert!(!id.is_empty(), "no call was blocked");
}

#[test]
#[cfg(unix)]
fn the_tutorials_snippets_do_what_it_says_in_both_languages() {
    for (language, heading) in [("en", "five steps"), ("zh", "五步")] {
        let sandbox = Sandbox::new();
        let tutorial = sandbox.run(&["tutorial", "--lang", language]);
        tutorial.has(heading);
        follow(&tutorial.stdout, &sandbox);
    }
}

#[test]
fn the_tutorial_is_the_guide() {
    let guide = fs::read_to_string(repository("docs/getting-started.md")).unwrap();
    let tutorial = Sandbox::new().run(&["tutorial", "--lang", "en"]);
    assert!(tutorial.stdout.lines().eq(guide.lines()));
}

#[test]
fn the_chinese_tutorial_has_the_same_snippets() {
    let sandbox = Sandbox::new();
    let english = sandbox.run(&["tutorial", "--lang", "en"]);
    let chinese = sandbox.run(&["tutorial", "--lang", "zh"]);
    assert_eq!(
        console_lines(&chinese.stdout),
        console_lines(&english.stdout)
    );
}

/// The entries of `plugins/guards/checks.toml`.
pub fn checks() -> Vec<serde_json::Value> {
    let text = fs::read_to_string(repository("plugins/guards/checks.toml")).unwrap();
    let file: serde_json::Value = toml_edit::de::from_str(&text).unwrap();
    file["check"].as_array().unwrap().clone()
}

#[test]
fn the_page_of_checks_is_written_from_their_examples() {
    let mut page = "## Every check\n\n| Check | Verdict | Profile | Says | Stops | Passes |\n|---|---|---|---|---|---|\n".to_owned();
    for check in checks() {
        let cell = |key: &str| check[key].as_str().unwrap().replace('|', "\\|");
        let says = cell("loss")
            .replace("`{}`", "…")
            .replace(" (…)", "")
            .replace(" ({})", "")
            .replace(" {}", " …")
            .replace("{}", "");
        let profile = if cell("id").starts_with("se") {
            "all".to_owned()
        } else {
            cell("profile")
        };
        page += &format!(
            "| `{}` | {} | {profile} | {says} | `{}` | `{}` |\n",
            cell("id"),
            cell("verdict"),
            cell("stops"),
            cell("passes")
        );
    }
    ends_with("docs/checks.md", &page);
}

#[test]
fn the_kinds_of_action_are_the_programs_own() {
    let mut page = "## Kinds\n\n| Kind | Meaning |\n|---|---|\n".to_owned();
    for kind in wasm_hook_actions::Kind::ALL {
        page += &format!("| `{}` | {} |\n", kind.name(), kind.meaning());
    }
    ends_with("docs/actions.md", &page);
}

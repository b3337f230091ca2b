//! The docs that are generated from the code, and the tutorial's snippets. `UPDATE_DOCS=1` rewrites the former.

use std::{env, fs};

use wasm_hook::{
    agents::{self, Registered},
    home::variables,
    verdict::EFFECT_NAMES,
};

use crate::sandbox::{Sandbox, repository};

const MARK: &str = "<!-- The rest of this page is generated: UPDATE_DOCS=1 cargo test docs -->\n";

#[track_caller]
fn ends_with(page: &str, generated: &str) {
    let (path, stale) = (
        repository(page),
        "is stale; run `UPDATE_DOCS=1 cargo test docs`",
    );
    let text = fs::read_to_string(&path).unwrap();
    let current = format!("{}{MARK}{generated}", text.split_once(MARK).unwrap().0);
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap()
    } else {
        assert!(text == current, "{page} {stale}")
    }
}

#[test]
fn the_matrix_is_the_codes_own_table() {
    let mut page = String::new();
    for agent in agents::ALL.iter().rev() {
        let basis = match (agent.tested, &agent.registrant().registration) {
            (Some(version), _) => format!("Tested against the real agent, version {version}."),
            (None, Some(_)) => "**From documentation only; never run.**".to_owned(),
            (None, None) => "wasm-hook's own form.".to_owned(),
        };
        page += &format!(
            "\n### {} (`{}`)\n\n{basis}\n\n| Event | Carries |\n|---|---|\n",
            agent.title, agent.name
        );
        let label = |spec: &agents::EventSpec| {
            let spelling = if spec.raw == spec.name {
                String::new()
            } else {
                format!(" (`{}`)", spec.raw)
            };
            format!(
                "{}{spelling}{}",
                spec.name,
                if spec.when == Registered::OnRequest {
                    " †"
                } else {
                    ""
                }
            )
        };
        let (active, passive): (Vec<_>, Vec<_>) = agent
            .events
            .iter()
            .filter(|spec| spec.when != Registered::Never)
            .partition(|spec| !spec.carries.is_empty());
        for spec in active {
            let effects: Vec<&str> = EFFECT_NAMES
                .into_iter()
                .enumerate()
                .filter(|(bit, _)| spec.carries.bits() >> bit & 1 == 1)
                .map(|(_, name)| name)
                .collect();
            page += &format!("| {} | {} |\n", label(spec), effects.join(", "));
        }
        page.extend((!passive.is_empty()).then(|| {
            format!(
                "| {} | nothing; rules only observe |\n",
                passive
                    .into_iter()
                    .map(label)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }));
        page.extend((!agent.blind_spots.is_empty()).then(|| {
            format!(
                "\n{}",
                agent
                    .blind_spots
                    .iter()
                    .map(|spot| format!("- {spot}\n"))
                    .collect::<String>()
            )
        }));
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

#[test]
#[cfg(unix)]
fn the_tutorials_snippets_do_what_it_says_in_both_languages() {
    for (language, heading) in [("en", "five steps"), ("zh", "五步")] {
        let sandbox = Sandbox::new();
        let tutorial = sandbox
            .run(&["tutorial", "--lang", language])
            .has(heading)
            .stdout
            .clone();
        let mut last = None;
        for line in tutorial
            .lines()
            .filter_map(|line| line.strip_prefix("    "))
        {
            match line.strip_prefix("$ wasm-hook") {
                Some(rest) => last
                    .insert(sandbox.sh(&format!("'{}'{rest}", crate::sandbox::BINARY)))
                    .succeeds(),
                None => last.as_ref().unwrap().has(line),
            };
        }
        assert!(last.is_some());
    }
}

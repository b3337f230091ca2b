//! Rules without code: a `.toml` file of `[[rule]]` entries, each a condition and what to say. No WebAssembly starts.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    manifest::Manifest,
    when::{EventName, When},
};
use crate::{
    event::{Event, PRE_TOOL_USE},
    verdict::{Citation, Effect, Objection},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Policy {
    pub clauses: Vec<Clause>,
}

/// One `[[rule]]`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Clause {
    /// The name of its check.
    pub id: String,
    pub when: When,
    pub unless: When,
    pub deny: Option<String>,
    pub ask: Option<String>,
    pub inject: Option<String>,
    pub notice: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PolicyFile {
    #[serde(default)]
    description: String,
    #[serde(default)]
    rule: Vec<Checked>,
}

/// One `[[rule]]`.
// It is checked while it is read, so that a flaw gets its line.
#[derive(Deserialize)]
#[serde(try_from = "Clause")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Checked(Clause);

impl TryFrom<Clause> for Checked {
    type Error = &'static str;

    fn try_from(mut clause: Clause) -> Result<Self, Self::Error> {
        let commands = || clause.when.commands.iter().chain(&clause.unless.commands);
        if clause.when == When::default() {
            return Err("this rule has no `when`, and would hold for every call");
        } else if clause.deny.is_some() && clause.ask.is_some() {
            return Err("this rule has both `deny` and `ask`");
        } else if [&clause.deny, &clause.ask, &clause.inject, &clause.notice]
            .iter()
            .all(|text| text.is_none())
        {
            return Err("this rule says nothing; give it `deny`, `ask`, `inject` or `notice`");
        } else if commands().any(|command| {
            command.trim().is_empty() || command.contains(['|', '&', ';', '"', '\''])
        }) {
            return Err(
                "each of `commands` is one command in plain words, such as `git push --force`",
            );
        } else if clause
            .when
            .programs
            .iter()
            .chain(&clause.unless.programs)
            .any(|name| name.contains(' '))
        {
            return Err("`programs` takes names; a program with arguments goes in `commands`");
        } else if clause
            .when
            .connects
            .iter()
            .chain(&clause.unless.connects)
            .any(|host| host.contains('/'))
        {
            return Err("`connects` takes hosts such as `*.example.com`, not URLs");
        }
        for conditions in [&clause.when, &clause.unless] {
            if conditions
                .reads
                .iter()
                .chain(&conditions.changes)
                .any(|path| path.starts_with('!'))
            {
                return Err("a path cannot start with `!`; put it under `unless`");
            } else if conditions.mcp.iter().any(|name| name.starts_with("mcp__")) {
                return Err("`mcp` takes `SERVER` or `SERVER/TOOL`, such as `postgres/query`");
            }
        }
        if clause.when.events.is_empty() {
            clause.when.events.push(EventName(PRE_TOOL_USE.to_owned()));
        }
        Ok(Self(clause))
    }
}

impl Policy {
    /// Also returns the manifest that it stands for.
    pub fn parse(text: &str, path: &Path) -> Result<(Self, Manifest)> {
        let file: PolicyFile = super::toml::parse_toml(text, path)?;
        let mut manifest = Manifest {
            description: file.description,
            ..Manifest::default()
        };
        let mut clauses: Vec<Clause> = Vec::new();
        for Checked(mut clause) in file.rule {
            if clause.id.is_empty() {
                clause.id = format!("rule-{}", clauses.len() + 1);
            }
            for event in &clause.when.events {
                if !manifest.when.events.contains(event) {
                    manifest.when.events.push(event.clone());
                }
            }
            clauses.push(clause);
        }
        ensure!(
            !clauses.is_empty(),
            "`{}` has no `[[rule]]`\nhint: to retire a rule, delete its file",
            path.display()
        );
        Ok((Self { clauses }, manifest))
    }

    /// `blank` is an objection of this rule's, with no reason yet.
    pub fn effects(&self, event: &Event, blank: &Objection) -> Vec<Effect> {
        let mut effects = Vec::new();
        for clause in &self.clauses {
            let Some(subject) = clause.when.find(&clause.unless, event) else {
                continue;
            };
            let command = subject
                .command_in(event)
                .map(|command| command.source.clone());
            let objection = |reason: &String| Objection {
                reason: reason.clone(),
                citation: Citation {
                    check: Some(clause.id.clone()),
                    command: command
                        .clone()
                        .map(|source| event.analysis().with_input(source)),
                    path: subject
                        .action
                        .and_then(|action| action.path())
                        .map(str::to_owned),
                },
                ..blank.clone()
            };
            effects.extend(clause.deny.as_ref().map(objection).map(Effect::Deny));
            effects.extend(clause.ask.as_ref().map(objection).map(Effect::Ask));
            effects.extend(clause.inject.clone().map(Effect::Inject));
            effects.extend(clause.notice.clone().map(Effect::Notice));
        }
        effects
    }
}

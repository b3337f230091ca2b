//! The tasks of mise, in its configuration or as files.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{
    Kind, Word,
    catalog::format::Language,
    path,
    walk::{Invocation, Walker},
    wildcard, word,
};

const NAMES: [&str; 6] = [
    "mise.toml",
    ".mise.toml",
    "mise.local.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
];
const TASK_FOLDERS: [&str; 5] = [
    "mise-tasks",
    ".mise-tasks",
    "mise/tasks",
    ".mise/tasks",
    ".config/mise/tasks",
];
const MAX_TASKS: usize = 100;

/// A project's tasks, and those that have been run.
struct Tasks {
    root: String,
    config: Value,
    done: BTreeSet<String>,
}

impl Walker {
    pub fn mise(&mut self, invocation: &Invocation) {
        // It may also install tools and run hooks.
        self.act_on(invocation, Kind::Opaque, &invocation.title());
        let Some(dir) = &invocation.dir else { return };
        let (root, text) = self
            .find_upwards(dir, &NAMES)
            .unwrap_or_else(|| (dir.clone(), "".into()));
        let config = toml_edit::de::from_str(&text).unwrap_or_default();
        let mut tasks = Tasks {
            root,
            config,
            done: BTreeSet::new(),
        };
        for words in invocation
            .arguments
            .operands
            .split(|word| word.text == ":::")
        {
            let (name, rest) = words
                .split_first()
                .map_or(("default", words), |(name, rest)| (&name.text, rest));
            self.inside(
                invocation,
                &format!("{} mise {name}", tasks.root),
                |walker| walker.run_task(invocation, &mut tasks, name, rest),
            );
        }
    }

    fn run_task(&mut self, invocation: &Invocation, tasks: &mut Tasks, name: &str, rest: &[Word]) {
        if tasks.done.len() >= MAX_TASKS || !tasks.done.insert(name.to_owned()) {
            return;
        }
        let is_meant = |(own, task): &(&String, &Value)| {
            wildcard(name, own) || strings(&task["alias"]).contains(&name)
        };
        let defined = tasks.config["tasks"].as_object().into_iter().flatten();
        let found: Vec<Value> = defined
            .filter(is_meant)
            .take(MAX_TASKS)
            .map(|(_, task)| task.clone())
            .collect();
        if found.is_empty() {
            let relative = name.replace(':', "/");
            for folder in TASK_FOLDERS {
                for suffix in ["", ".sh", "/_default"] {
                    let file = format!("{}/{folder}/{relative}{suffix}", tasks.root);
                    self.run_task_file(invocation, &tasks.root, &file, rest);
                }
            }
        }
        for task in &found {
            for dependency in [strings(&task["depends"]), strings(&task["depends_post"])].concat() {
                let name = dependency.split(' ').next().unwrap_or_default();
                self.nested(|walker| walker.run_task(invocation, tasks, name, &[]));
            }
            self.run_defined_task(invocation, tasks, task, rest);
        }
    }

    fn run_defined_task(
        &mut self,
        invocation: &Invocation,
        tasks: &Tasks,
        task: &Value,
        rest: &[Word],
    ) {
        let mut variables = BTreeMap::from([("config_root".to_owned(), tasks.root.clone())]);
        for (name, value) in tasks.config["vars"].as_object().into_iter().flatten() {
            variables.insert(
                format!("vars.{name}"),
                value.as_str().unwrap_or_default().to_owned(),
            );
        }
        let own_dir = self.fill_in(task["dir"].as_str().unwrap_or("."), |name| {
            variables.get(name)
        });
        let Some(dir) = path::resolve(Some(&tasks.root), &own_dir) else {
            return;
        };
        if let Some(file) = task["file"].as_str() {
            self.run_task_file(invocation, &dir, &format!("{}/{file}", tasks.root), rest);
        }
        let steps = strings(if task.is_object() { &task["run"] } else { task });
        for (at, step) in steps.iter().enumerate() {
            let mut line = self.fill_in(step, |name| variables.get(name));
            if at + 1 == steps.len() && !line.trim().contains('\n') {
                line = format!("{} {}", line.trim(), word::quote_all(rest));
            }
            match line
                .trim_start()
                .strip_prefix("#!")
                .map_or(Some(Language::Shell), |shebang| {
                    self.language_of_shebang(shebang)
                }) {
                Some(Language::Shell) => self.run_step(&dir, &line),
                Some(language) => self.read_code(invocation, language, &line),
                None => {}
            }
        }
    }

    fn run_task_file(&mut self, invocation: &Invocation, dir: &str, file: &str, rest: &[Word]) {
        if self.read_file(file).is_some() {
            let words = [&[Word::literal(file)], rest].concat();
            self.through(&invocation.name, |walker| {
                walker.scope.set_dir(Some(dir.to_owned()));
                walker.launch(crate::walk::Call {
                    source: path::name(file).to_owned(),
                    ..invocation.call.inner(words)
                })
            });
        }
    }
}

/// A string, or the strings of an array.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

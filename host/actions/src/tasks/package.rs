//! The scripts of `package.json`, as npm, pnpm, yarn and bun run them.
//!
//! The catalogue gives their options these names, among any others: `--workspace`, `--workspaces` and `--ignore-scripts`.

use serde_json::Value;

use crate::{
    Kind, Word,
    catalog::format::{Language, Reader},
    path,
    walk::{Invocation, Walker},
    wildcard, word,
};

const MAX_WORKSPACES: usize = 100;

/// A folder, and its `package.json`.
struct Package {
    dir: String,
    manifest: Value,
}

impl Package {
    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }
}

impl Walker {
    pub fn package_script(&mut self, invocation: &Invocation, reader: Reader) {
        let arguments = &invocation.arguments;
        let mut words = arguments.operands.clone();
        // In `npm test`, the subcommand is the script.
        match arguments.subcommand.last().map(String::as_str) {
            Some("t" | "tst") => words.insert(0, Word::literal("test")),
            Some(name @ ("test" | "start" | "stop" | "restart")) => {
                words.insert(0, Word::literal(name))
            }
            _ => {}
        }
        let Some((name, rest)) = words.split_first() else {
            return self.act_on(invocation, Kind::Opaque, &invocation.title());
        };
        let rest = rest.strip_prefix(&[Word::literal("--")]).unwrap_or(rest);

        let mut is_found = false;
        for package in self.packages(invocation, reader) {
            if matches!(reader, Reader::PackageScripts | Reader::WorkspaceScripts) {
                let scripts = package.manifest["scripts"]
                    .as_object()
                    .into_iter()
                    .flat_map(|scripts| scripts.keys());
                for script in scripts
                    .filter(|script| words.iter().any(|pattern| wildcard(&pattern.text, script)))
                {
                    is_found |= self.run_package_script(invocation, &package, script, &[]);
                }
            } else {
                is_found |= self.run_package_script(invocation, &package, &name.text, rest);
            }
        }
        // A script of the project's must not hide the program of that name.
        let is_program = reader == Reader::ScriptOrProgram
            && self
                .program(&name.program())
                .is_some_and(|program| program.name != "test");
        if is_program && !(is_found && rest.is_empty()) {
            self.through(&invocation.name, |walker| {
                walker.scope.set_dir(invocation.dir.clone());
                walker.launch(invocation.call.inner(words.clone()))
            });
        } else if !is_found {
            let is_file = [".js", ".mjs", ".cjs", ".ts"]
                .iter()
                .any(|extension| name.text.ends_with(extension));
            if !(is_file && self.run_file(invocation, Language::Javascript, name, rest)) {
                self.act_on(
                    invocation,
                    Kind::Opaque,
                    &format!("{} {}", invocation.title(), name.text),
                );
            }
        }
    }

    /// Runs a script with its `pre` and `post`, and says whether the package has it.
    fn run_package_script(
        &mut self,
        invocation: &Invocation,
        package: &Package,
        name: &str,
        rest: &[Word],
    ) -> bool {
        let Some(main) = package.script(name) else {
            return false;
        };
        let runs_hooks = !invocation.arguments.has("--ignore-scripts");
        let hook = |prefix: &str| {
            package
                .script(&format!("{prefix}{name}"))
                .filter(|_| runs_hooks)
                .map(str::to_owned)
        };
        let steps = [
            hook("pre"),
            Some(format!("{main} {}", word::quote_all(rest))),
            hook("post"),
        ];
        self.inside(
            invocation,
            &format!("{}/package.json {name}", package.dir),
            |walker| {
                for step in steps.iter().flatten() {
                    walker.run_step(&package.dir, step);
                }
            },
        );
        true
    }

    /// The nearest package, or the workspaces that the options pick.
    fn packages(&mut self, invocation: &Invocation, reader: Reader) -> Vec<Package> {
        let Some(dir) = &invocation.dir else {
            return Vec::new();
        };
        let mut wanted: Vec<&str> = invocation
            .arguments
            .values("--workspace")
            .map(|word| word.text.as_str())
            .collect();
        // `yarn workspace NAME …`.
        if let [first, name, ..] = invocation.arguments.subcommand.as_slice()
            && first == "workspace"
        {
            wanted.push(name);
        }
        let takes_all =
            invocation.arguments.has("--workspaces") || reader == Reader::WorkspaceScripts;
        if takes_all && wanted.is_empty() {
            wanted.push("*");
        }
        let Some((root, _)) = self.find_upwards(dir, &["package.json"]) else {
            return Vec::new();
        };
        if wanted.is_empty() {
            return Vec::from_iter(self.package_in(&root));
        }
        let is_wanted = |package: &Package| {
            let name = package.manifest["name"].as_str().unwrap_or_default();
            let relative = path::within(&package.dir, &root).unwrap_or_default();
            let known_as = [name, path::name(name), relative];
            wanted.iter().any(|pattern| {
                known_as
                    .iter()
                    .any(|own| wildcard(pattern.trim_matches(['.', '/']), own))
            })
        };
        let folders = self.workspace_folders(&root);
        folders
            .iter()
            .take(MAX_WORKSPACES)
            .filter_map(|folder| self.package_in(folder))
            .filter(is_wanted)
            .collect()
    }

    fn package_in(&mut self, dir: &str) -> Option<Package> {
        let text = self.read_file(&format!("{dir}/package.json"))?;
        // Bun runs the scripts of one that has comments.
        let manifest = jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?;
        Some(Package {
            dir: dir.to_owned(),
            manifest,
        })
    }

    fn workspace_folders(&mut self, root: &str) -> Vec<String> {
        let manifest = self
            .package_in(root)
            .map(|package| package.manifest)
            .unwrap_or_default();
        let listed = manifest["workspaces"]
            .as_array()
            .or(manifest["workspaces"]["packages"].as_array());
        let mut patterns: Vec<&str> = listed
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let yaml = self
            .read_file(&format!("{root}/pnpm-workspace.yaml"))
            .unwrap_or_default();
        patterns.extend(
            yaml.lines()
                .filter_map(|line| line.trim().strip_prefix("- "))
                .map(|item| item.trim_matches(['"', '\''])),
        );

        let mut folders = Vec::new();
        for pattern in patterns.into_iter().take(MAX_WORKSPACES) {
            let folder = path::normalize(&format!("{root}/{}", pattern.trim_end_matches('*')));
            if pattern.ends_with('*') {
                folders.extend(
                    self.context
                        .machine
                        .list(&folder)
                        .iter()
                        .map(|name| format!("{folder}/{name}")),
                );
            } else {
                folders.push(folder);
            }
        }
        folders
    }
}

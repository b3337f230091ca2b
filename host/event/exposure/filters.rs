//! Which files an upload's options leave out.
//!
//! Programs differ in whether the first or the last pattern wins. So a file counts as left out only if some pattern
//! excludes it and none includes it. A list that cannot be read leaves nothing out. The options go by the catalogue's
//! names for them, which `docs/programs.md` lists.

use std::path::Path;

use regex_lite::Regex;
use wasm_hook_actions::{Command, GivenOption, path, wildcard};

use crate::{system::disk, text::units::Size};

const MAX_LIST: Size = Size::mib(16);

/// The more exact come first, since an option has its own name too: aws's `--exclude` is an `--exclude-path`.
const OPTIONS: [&str; 10] = [
    "--exclude-path",
    "--exclude-regex",
    "--only",
    "--files-from",
    "--exclude",
    "--include",
    "--filter",
    "--exclude-from",
    "--include-from",
    "--filter-from",
];

/// The patterns on one command's line, and in the lists that it names.
pub struct Filters<'a> {
    command: &'a Command,
    folder: &'a Path,
    excluded: Vec<String>,
    /// These fit whole paths from the top, and their `*` also fits a `/`.
    excluded_paths: Vec<String>,
    excluded_regexes: Vec<String>,
    included: Vec<String>,
    /// If there are any, nothing else is taken.
    only: Vec<String>,
}

impl<'a> Filters<'a> {
    /// `folder` is what the command uploads.
    pub fn of(command: &'a Command, folder: &'a Path) -> Self {
        let given = |option: &str| -> Vec<String> {
            let options = command.arguments.options.iter();
            let named = options.filter(|given| meaning(given) == Some(option));
            let values = named.flat_map(|given| &given.values);
            values.map(|word| word.text.clone()).collect()
        };
        let mut filters = Self {
            command,
            folder,
            excluded: given("--exclude"),
            excluded_paths: given("--exclude-path"),
            excluded_regexes: given("--exclude-regex"),
            included: given("--include"),
            only: given("--only"),
        };
        for rule in given("--filter") {
            filters.add_rule(&rule);
        }
        for list in [given("--exclude-from"), given("--filter-from")].concat() {
            filters.add_list(&list);
        }
        for list in given("--include-from") {
            filters.included.extend(filters.lines_or_all(&list));
        }
        for list in given("--files-from") {
            filters.only.extend(filters.lines_or_all(&list));
        }
        if command.arguments.has("--exclude-vcs-ignores") {
            filters.add_list(".gitignore");
        }
        filters
    }

    /// `inner` is a file's path from the folder.
    pub fn leave_out(&self, inner: &Path) -> bool {
        let inner = path::normalize(&inner.to_string_lossy());
        let covers = |pattern: &String| self.covers(pattern, &inner);
        if !self.only.is_empty() && !self.only.iter().any(covers) {
            return true;
        }
        let is_included = self.included.iter().any(|pattern| {
            // Including a folder, as with `*/`, only lets the program look into it.
            !pattern.ends_with('/') && (covers(pattern) || wildcard(pattern, &inner))
        });
        let is_excluded = self.excluded.iter().any(covers)
            || self
                .excluded_paths
                .iter()
                .any(|pattern| wildcard(pattern, &inner))
            || self
                .excluded_regexes
                .iter()
                .any(|regex| is_found(regex, &inner));
        is_excluded && !is_included
    }

    /// Whether a pattern fits the file or a folder above it. One that starts with `/` or `./` fits only from the top.
    fn covers(&self, pattern: &str, inner: &str) -> bool {
        let from_top = pattern.strip_prefix("./").or(pattern.strip_prefix('/'));
        let pattern = from_top.unwrap_or(pattern).trim_end_matches('/');
        if matches!(pattern, "" | ".") {
            return true;
        }
        let fits = |path: &str| {
            let pattern = match from_top {
                Some(_) => pattern.to_owned(),
                None => format!("**/{pattern}"),
            };
            fast_glob::glob_match(&pattern, path) || fast_glob::glob_match(pattern + "/**", path)
        };
        // Some programs count the folder's own name as part of the path.
        let name = self.folder.file_name().unwrap_or_default().display();
        fits(inner)
            || (pattern.contains('/') && fits(&format!("{name}/{inner}")))
            || pattern
                .strip_prefix("*/")
                .is_some_and(|rest| self.covers(rest, inner))
    }

    /// A rule as rsync and rclone write them: `- *.log`, `+ *.html`, or `:- .gitignore` for a list.
    fn add_rule(&mut self, rule: &str) {
        let Some((kind, pattern)) = rule.split_once([' ', '_']) else {
            return;
        };
        if kind.starts_with([':', '.']) || kind.contains("merge") {
            self.add_list(pattern);
        } else if matches!(kind, "-" | "exclude") {
            self.excluded.push(pattern.to_owned());
        } else if matches!(kind, "+" | "include") {
            self.included.push(pattern.to_owned());
        }
    }

    /// A list of patterns to exclude, in which `+ ` or `!` marks one to include.
    fn add_list(&mut self, file: &str) {
        for line in self.lines(file).unwrap_or_default() {
            match line.strip_prefix("+ ").or(line.strip_prefix('!')) {
                Some(pattern) => self.included.push(pattern.to_owned()),
                None => self.excluded.push(line.trim_start_matches("- ").to_owned()),
            }
        }
    }

    fn lines_or_all(&self, file: &str) -> Vec<String> {
        self.lines(file).unwrap_or_else(|| vec!["*".to_owned()])
    }

    fn lines(&self, file: &str) -> Option<Vec<String>> {
        let folders = [Path::new(self.command.dir.as_ref()?), self.folder];
        let read = |folder: &Path| disk::read(&folder.join(file), MAX_LIST).ok()?;
        let bytes = folders.into_iter().find_map(read)?;
        // To rsync, a byte-order mark or a space at the end is part of the pattern.
        let text = String::from_utf8_lossy(&bytes);
        let patterns = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        Some(patterns.map(str::to_owned).collect())
    }
}

fn meaning(option: &GivenOption) -> Option<&'static str> {
    OPTIONS.into_iter().find(|name| option.is(name))
}

fn is_found(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).is_ok_and(|regex| regex.is_match(text))
}

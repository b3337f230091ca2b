//! Programs that take a pattern or a script first, and then files.
//!
//! The catalogue gives a search's options these names, among any others: `--regexp`, `--file`, `--include`,
//! `--type`, `--invert-match`, and `--hidden` for whatever makes it enter every folder.

use crate::{
    Action, Kind, Word,
    catalog::format::Prints,
    walk::{Invocation, Printed, Walker},
};

impl Walker {
    pub(super) fn search(&mut self, invocation: &Invocation) -> Printed {
        let arguments = &invocation.arguments;
        let mut patterns: Vec<&Word> = arguments.values("--regexp").collect();
        let mut files: Vec<Word> = arguments.operands.clone();
        if patterns.is_empty() && !arguments.has("--file") && !files.is_empty() {
            patterns.push(&arguments.operands[0]);
            files.remove(0);
        }
        files.extend(arguments.values("-path").cloned());
        let only_pattern = match patterns.as_slice() {
            [only] if !arguments.has("--invert-match") => Some(only.text.as_str()),
            _ => None,
        };

        if !arguments.has("--invert-match") && !arguments.has("--file") {
            let choices: Vec<&str> = patterns
                .iter()
                .map(|pattern| pattern.text.as_str())
                .collect();
            self.commands[invocation.index].pattern = Some(choices.join("|"));
        }
        if arguments.has("--only-matching") && only_pattern.is_some_and(matches_only_a_name) {
            self.commands[invocation.index].prints = Prints::Names;
        }

        let is_narrowing = |glob: &&Word| {
            !glob.text.starts_with('!') && !glob.text.chars().all(|c| "*/".contains(c))
        };
        let included: Vec<&Word> = arguments.values("--include").filter(is_narrowing).collect();
        let enters_all = arguments.has("--hidden")
            || arguments.has("--directories=recurse")
            || arguments.count("--unrestricted") > 1;
        let is_tree = enters_all && included.is_empty() && !arguments.has("--type");
        if files.is_empty() && enters_all {
            files.push(Word::literal("."));
        }
        files.extend(included.into_iter().map(|glob| Word {
            glob: glob.text.contains('*'),
            text: glob.text.clone(),
        }));
        let shows_only_matches =
            invocation.form()?.prints == Prints::Lines && !arguments.has_any(&["-A", "-B", "-C"]);
        for file in files.iter().filter(|file| file.text != "-") {
            let mut action =
                Action::on_path(Kind::Read, file, invocation.dir.as_deref()).tree(is_tree);
            if let Some(pattern) = only_pattern.filter(|_| shows_only_matches) {
                action = action.with("matching", pattern);
            }
            self.act(invocation, action);
        }

        // What passes is still among the names that the input's patterns stand for.
        let listing = invocation
            .call
            .input
            .text
            .clone()
            .filter(|input| input.glob)?;
        let Some(pattern) = only_pattern else {
            return Some(listing);
        };
        let narrow = |line: &str| match line.strip_suffix("/*") {
            Some(folder) => as_globs(pattern)
                .iter()
                .map(|name| format!("{folder}/{name}"))
                .collect::<Vec<_>>()
                .join("\n"),
            None => line.to_owned(),
        };
        Some(
            Word::pattern(
                listing
                    .text
                    .lines()
                    .map(narrow)
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
            .into(),
        )
    }

    pub(super) fn sed(&mut self, invocation: &Invocation) {
        let arguments = &invocation.arguments;
        let mut scripts: Vec<&Word> = arguments.values("--expression").collect();
        // BSD's `-i ''` has the suffix as a word of its own.
        let mut operands = arguments
            .operands
            .iter()
            .skip_while(|word| word.text.is_empty() && arguments.has("--in-place"));
        if scripts.is_empty() && !arguments.has("--file") {
            scripts.extend(operands.next());
        }
        if arguments.has("--file") || !scripts.iter().all(|script| only_prints(&script.text)) {
            self.act_on(invocation, Kind::Opaque, &invocation.name);
        }
        if let [only] = scripts.as_slice()
            && keeps_only_names(&only.text)
            && !arguments.has("--in-place")
        {
            self.commands[invocation.index].prints = Prints::Names;
        }
        let text: Vec<&str> = scripts.iter().map(|script| script.text.as_str()).collect();
        let text = crate::word::clip(&text.join("\n"), 4096);
        for file in operands {
            let mut action = Action::on_path(Kind::Read, file, invocation.dir.as_deref());
            if arguments.has("--in-place") {
                action = Action {
                    kind: Kind::Edit,
                    ..action
                }
                .with("text", &text);
            } else if let Some(pattern) = printed_lines(&text).filter(|_| arguments.has("--quiet"))
            {
                action = action.with("matching", pattern);
            }
            self.act(invocation, action);
        }
    }
}

/// Patterns for the file names that a regular expression finds.
pub fn as_globs(regex: &str) -> Vec<String> {
    if let Some((before, rest)) = regex.split_once('(')
        && let Some((choices, after)) = rest.split_once(')')
    {
        return choices
            .split('|')
            .take(64)
            .map(|choice| as_glob(&format!("{before}{choice}{after}")))
            .collect();
    }
    regex.split('|').take(64).map(as_glob).collect()
}

fn as_glob(regex: &str) -> String {
    let body = regex
        .trim_start_matches(['^', '/'])
        .trim_end_matches(['$', '/']);
    let glob = body.replace(".*", "*").replace("\\.", ".");
    if glob.contains(['\\', '(', '|', '[', '+', '?', '{']) {
        return format!("*{}*", Word::unknown("name").text);
    }
    let glob = glob
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .trim_start_matches('*');
    // Without an anchor, it may be any part of a name.
    let start = if regex.starts_with(['^', '/']) && !body.starts_with(".*") {
        ""
    } else {
        "*"
    };
    let end = if regex.ends_with(['$', '/']) || glob.is_empty() || glob.ends_with('*') {
        ""
    } else {
        "*"
    };
    format!("{start}{glob}{end}")
}

/// Whether a regular expression can only match what comes before a line's first `=`, and that sign.
fn matches_only_a_name(regex: &str) -> bool {
    let plain = regex
        .replace("[^=]", "n")
        .replace("[^#=]", "n")
        .replace("[^=#]", "n");
    let Some(name) = plain
        .strip_prefix('^')
        .map(|rest| rest.trim_end_matches('='))
    else {
        return false;
    };
    let is_harmless = |c: char| c.is_ascii_alphanumeric() || "_[]-+*?()\\: ".contains(c);
    name.chars().all(is_harmless)
        && !["\\S", "\\D", "\\W", "print", "graph", "punct", " -"]
            .iter()
            .any(|class| name.contains(class))
}

/// The pattern, replacement and flags of a sed script that is one substitution.
fn substitution(script: &str) -> Option<[&str; 3]> {
    let delimiter = script.strip_prefix('s')?.chars().next()?;
    script
        .split(delimiter)
        .skip(1)
        .collect::<Vec<_>>()
        .try_into()
        .ok()
}

/// Whether a sed script is one substitution that drops all from the first `=` on.
fn keeps_only_names(script: &str) -> bool {
    let Some([pattern, replacement, "" | "g" | "p"]) = substitution(script) else {
        return false;
    };
    let name = ["=.*", "=.+"]
        .iter()
        .find_map(|value| pattern.trim_end_matches('$').strip_suffix(value));
    // Any narrower pattern would leave some lines as they are.
    let is_name = |name: &str| {
        matches!(
            name.replace(['^', '(', ')', '\\'], "").as_str(),
            "" | "[=]*" | "[=]+"
        )
    };
    name.is_some_and(is_name) && !replacement.contains('&') && !replacement.contains("\\0")
}

/// The pattern of the only lines that a sed script prints under `-n`.
fn printed_lines(script: &str) -> Option<&str> {
    match substitution(script) {
        Some([pattern, _, "p"]) => Some(pattern),
        _ => script.strip_prefix('/')?.strip_suffix("/p"),
    }
}

/// Whether a sed script has no command that writes a file or runs a program.
fn only_prints(script: &str) -> bool {
    let mut chars = script.chars();
    while let Some(c) = chars.next() {
        let delimited_parts = match c {
            'w' | 'W' | 'e' | '⟨' => return false,
            // Text to add, a label or a comment.
            'a' | 'i' | 'c' | '#' => {
                chars.find(|c| *c == '\n');
                continue;
            }
            '/' => (c, 1),
            's' | 'y' => (chars.next().unwrap_or('/'), 2),
            _ => continue,
        };
        let (delimiter, mut left) = delimited_parts;
        while left > 0 {
            match chars.next() {
                Some('\\') => {
                    chars.next();
                }
                Some(c) if c == delimiter => left -= 1,
                Some(_) => {}
                None => return false,
            }
        }
    }
    true
}

//! Programs that take a pattern or a script first, and then files.

use wasm_hook_sdk::{Command, Word};

use crate::{
    access::{Use, each},
    table::listed,
};

pub const PROGRAMS: &str =
    "grep egrep fgrep zgrep rg ag ack sed gsed awk gawk mawk jq yq perl ruby select-string";

// Options that take a value. The tools disagree, and one entry too many would hide a file.
const OF_EVERY_GREP: &str = "-A -B -C -m --after-context --before-context --context --max-count";
const OF_GREP: &str = "-e -f -d -D --regexp --file --include --exclude --exclude-dir --exclude-from --directories --devices --label \
                       --binary-files --group-separator";
const OF_RIPGREP: &str = "-e -f -g -t -T -r -j -M -E -d --regexp --file --glob --iglob --type --type-not --type-add --type-clear --replace \
                          --threads --max-columns --encoding --max-depth --maxdepth --max-filesize --color --colors --sort --sortr --engine \
                          --ignore-file --pre --pre-glob --context-separator --path-separator --field-match-separator";
const OF_AG_AND_ACK: &str =
    "-g -G --ignore --ignore-dir --ignore-file --depth --type --file-search-regex";
const OF_JQ: &str = "-L --indent --arg --argjson";
const OF_YQ: &str = "-o -p -I --output-format --input-format --indent --expression --arg --argjson";
const SCRIPT_OPTIONS: &[&str] = &["-e", "--expression", "-pe", "-ne", "-Pattern"];

pub fn uses(command: &Command) -> Vec<(Use, Word)> {
    let (program, has) = (command.program.as_str(), |flags: &[&str]| {
        command.has_flag(flags)
    });
    if program.contains("grep") || listed("rg ag ack", program) {
        return grep(command);
    }
    let files = if listed("jq yq", program) {
        queried_files(command)
    } else {
        scripted_files(command)
    };
    match () {
        _ if has(&["-i", "--in-place", "--inplace"]) => each(Use::Edit, files),
        _ if listed("perl ruby", program) && !has(&["-n", "-p"]) => Vec::new(),
        _ => each(Use::Read, files),
    }
}

/// Arguments as `getopt` reads them.
#[derive(Default)]
struct Arguments<'a> {
    options: Vec<(String, &'a str)>,
    operands: Vec<&'a Word>,
}

impl<'a> Arguments<'a> {
    fn new(command: &'a Command, is_valued: impl Fn(&str) -> bool) -> Self {
        let (mut read, mut words) = (Self::default(), command.args().iter());
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if text == "--" {
                read.operands.extend(words.by_ref());
            } else if !word.is_option() {
                read.operands.push(word);
            } else if text.starts_with("--") {
                let (name, value) = text.split_once('=').unwrap_or_else(|| {
                    // jq's variables have a name, and then a value.
                    let count =
                        usize::from(is_valued(text)) + usize::from(listed("--arg --argjson", text));
                    (
                        text,
                        words
                            .by_ref()
                            .take(count)
                            .last()
                            .map_or("", |value| value.text.as_str()),
                    )
                });
                read.options.push((name.to_owned(), value));
            } else {
                for (at, letter) in text.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &text[at + letter.len_utf8()..]);
                    if is_valued(&name) {
                        let value = if rest.is_empty() {
                            words.next().map_or("", |value| &value.text)
                        } else {
                            rest
                        };
                        read.options.push((name, value));
                        break;
                    }
                    read.options.push((name, ""));
                }
            }
        }
        read
    }

    fn values(&self, names: &'static str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(name, _)| listed(names, name))
            .map(|(_, value)| *value)
    }

    fn has(&self, names: &'static str) -> bool {
        self.values(names).next().is_some()
    }
}

fn grep(command: &Command) -> Vec<(Use, Word)> {
    let program = command.program.as_str();
    let own = match program {
        "rg" => OF_RIPGREP,
        "ag" | "ack" => OF_AG_AND_ACK,
        _ => OF_GREP,
    };
    let given = Arguments::new(command, |name| {
        listed(OF_EVERY_GREP, name) || listed(own, name)
    });
    // To ripgrep, `-L` means following links.
    if given.has("-q -l -c --quiet --count --files-with-matches --files-without-match --files")
        || (given.has("-L") && program != "rg")
    {
        return Vec::new();
    }
    let included: Vec<Word> = given
        .values("--include -g --glob --iglob")
        .filter(|glob| !glob.starts_with('!'))
        .map(|glob| Word {
            text: glob.to_owned(),
            known: true,
            glob: glob.contains('*'),
        })
        .collect();
    let enters_hidden_folders = match program {
        "rg" => given.has("--hidden -.") || given.values("-u --unrestricted").count() > 1,
        "ag" => given.has("--hidden -u --unrestricted"),
        "ack" => true,
        _ => {
            given.has("-r -R --recursive --dereference-recursive")
                || given
                    .values("-d --directories")
                    .any(|action| action == "recurse")
        }
    };
    let is_narrowed = given.has("-t --type")
        || (!included.is_empty() && !included.iter().any(|glob| is_any_name(&glob.text)));
    let how = if enters_hidden_folders && !is_narrowed {
        Use::ReadTree
    } else {
        Use::Read
    };
    let files = given
        .operands
        .iter()
        .copied()
        .skip(usize::from(!given.has("-e -f --regexp --file")));
    let mut uses = each(how, files);
    if uses.is_empty() && how == Use::ReadTree {
        uses.push((
            how,
            Word {
                text: ".".to_owned(),
                known: true,
                glob: false,
            },
        ));
    }
    [uses, each(Use::Read, &included)].concat()
}

/// Whether a filter on file names lets all of them through.
pub fn is_any_name(glob: &str) -> bool {
    glob.chars().all(|c| matches!(c, '*' | '/'))
}

fn queried_files(command: &Command) -> Vec<&Word> {
    let is_yq = command.program == "yq";
    let given = Arguments::new(command, |name| {
        listed(if is_yq { OF_YQ } else { OF_JQ }, name)
    });
    let has_verb = is_yq
        && given
            .operands
            .first()
            .is_some_and(|verb| listed("e eval ea eval-all", &verb.text));
    let operands = &given.operands[usize::from(has_verb)..];
    // yq needs no expression, and then shows the whole file.
    let starts_with_file = operands.first().is_some_and(|first| {
        let name = first.text.rsplit('/').next().unwrap_or_default();
        is_yq
            && name
                .split_once('.')
                .is_some_and(|(stem, _)| !stem.is_empty() && !name.contains([' ', '(', '[', '|']))
    });
    operands
        .iter()
        .copied()
        .skip(usize::from(!starts_with_file && !given.has("--expression")))
        .collect()
}

fn scripted_files(command: &Command) -> Vec<&Word> {
    let has_script = !command.values_of(SCRIPT_OPTIONS).is_empty();
    let valued = if command.program.contains("awk") {
        &["-F", "-v"]
    } else {
        SCRIPT_OPTIONS
    };
    command
        .operands_skipping(valued)
        .into_iter()
        .skip(usize::from(!has_script))
        .collect()
}

//! What `find` and `fd` would match, as patterns, and what they would run on it.

use super::{
    Word,
    word::{has_wildcard, listed, option_value},
};

/// Roots times names, beyond which the names are dropped and everything counts as matched.
const MAX_PATTERNS: usize = 256;

pub struct Search {
    pub matches: Vec<Word>,
    pub commands: Vec<Vec<Word>>,
}

/// The template with `item` in place of each `slot`.
pub fn fill(template: &[Word], slot: &str, item: &Word) -> Vec<Word> {
    let filled = |word: &Word| Word {
        text: word.text.replacen(slot, &item.text, 16),
        glob: word.glob || item.glob,
    };
    template
        .iter()
        .map(|word| {
            if word.text.contains(slot) {
                filled(word)
            } else {
                word.clone()
            }
        })
        .collect()
}

fn search(
    roots: &[Word],
    mut names: Vec<String>,
    shallow: bool,
    templates: Vec<Vec<Word>>,
) -> Search {
    let here = [Word::literal(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    if names.is_empty() || names.len() * roots.len() > MAX_PATTERNS {
        names = vec!["*".to_owned()];
    }
    let between = if shallow { "/" } else { "/**/" };
    let pattern = |root: &Word, name: &String| {
        let text = format!("{}{between}{name}", root.text.trim_end_matches('/'));
        Word {
            glob: has_wildcard(&text),
            text,
        }
    };
    let matches: Vec<Word> = roots
        .iter()
        .flat_map(|root| names.iter().map(move |name| pattern(root, name)))
        .collect();
    let commands = templates
        .iter()
        .flat_map(|template| matches.iter().map(|item| fill(template, "{}", item)));
    Search {
        commands: commands.take(100_000).collect(),
        matches,
    }
}

pub fn find(args: &[Word]) -> Search {
    let args = &args[args
        .iter()
        .take_while(|word| listed("-H -L -P -E -x", &word.text))
        .count()..];
    let (roots, tests) = args.split_at(
        args.iter()
            .take_while(|word| !word.is_option() && !listed("( !", &word.text))
            .count(),
    );
    let (mut names, mut templates, mut shallow, mut negated_depth) =
        (Vec::new(), Vec::new(), false, 0);
    let text = |at: usize| tests.get(at).map_or("", |word| word.text.as_str());
    let mut at = 0;
    while at < tests.len() {
        let negated = negated_depth > 0 || (at > 0 && listed("! -not", text(at - 1)));
        match text(at) {
            "(" if negated => negated_depth += 1,
            ")" if negated_depth > 0 => negated_depth -= 1,
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                at += 1;
                names.extend((!negated).then(|| {
                    text(at)
                        .trim_start_matches("./")
                        .trim_start_matches("*/")
                        .to_owned()
                }));
            }
            "-regex" | "-iregex" if !negated => names.push(Word::unknown("regex").text),
            // An empty file or folder, or a broken link, holds nothing.
            "-empty" | "-xtype" if !negated => {
                return Search {
                    matches: Vec::new(),
                    commands: Vec::new(),
                };
            }
            // What was named so far is passed over, unless an action follows.
            "-prune" if listed("-o -or", text(at + 1)) => names.clear(),
            "-maxdepth" => shallow = text(at + 1) == "1",
            "-delete" => {
                // Tests that come after it do not hold it back.
                if names.is_empty() {
                    names.push("*".to_owned());
                }
                templates.push(["rm", "-r", "{}"].map(Word::literal).to_vec());
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = tests[at + 1..]
                    .iter()
                    .take_while(|word| !listed("; +", &word.text))
                    .count();
                templates.push(tests[at + 1..][..length].to_vec());
                at += length;
            }
            _ => {}
        }
        at += 1;
    }
    search(roots, names, shallow, templates)
}

pub fn fd(mut args: &[Word]) -> Search {
    let (mut operands, mut names, mut templates) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(word) = args.first() {
        if listed("-x -X --exec --exec-batch", &word.text) {
            let mut template: Vec<Word> = args[1..]
                .iter()
                .take_while(|word| word.text != ";")
                .cloned()
                .collect();
            if !template.iter().any(|word| word.text.contains('{')) {
                template.push(Word::literal("{}"));
            }
            templates.push(template);
            break;
        }
        names.extend(
            option_value("-e --extension", args)
                .map(|(extension, _)| format!("*.{}", extension.text)),
        );
        operands.extend((!word.is_option()).then(|| word.clone()));
        args = &args[option_value("-e -t -d -E --extension --type --max-depth --exclude", args)
            .map_or(1, |(_, length)| length)..];
    }
    let name = operands
        .first()
        .map(|pattern| pattern.text.trim_matches(['^', '$']).replace('\\', ""));
    names.extend(name.filter(|name| !matches!(name.as_str(), "" | "." | ".*")));
    search(
        operands.get(1..).unwrap_or_default(),
        names,
        false,
        templates,
    )
}

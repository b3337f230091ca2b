//! `missing-test`: reminds the model when it creates a source file that has no test.

use wasm_hook_sdk::{Ctx, Verdict};

use crate::{in_project, is_first};

/// For some extensions: the names that a test of `N.E` can have, the usual one first, and what marks a test inside the file itself.
const CONVENTIONS: &[(&str, &[&str], &str)] = &[
    ("py", &["test_N.py", "N_test.py"], ">>> "),
    (
        "js jsx mjs ts tsx",
        &[
            "N.test.E",
            "N.spec.E",
            "N.test.ts",
            "N.test.tsx",
            "N.test.js",
        ],
        "import.meta.vitest",
    ),
    ("go", &["N_test.go"], "package main"),
    ("rs", &["tests/N.rs", "N_test.rs", "N/tests.rs"], "#[test]"),
    ("rb", &["N_spec.rb", "N_test.rb"], ""),
    ("java kt php scala", &["NTest.E", "NTests.E", "NSpec.E"], ""),
    ("swift cs", &["NTests.E", "NTest.E"], ""),
    ("ex", &["N_test.exs"], "iex>"),
];
const TEST_FOLDERS: [&str; 6] = ["tests", "test", "__tests__", "spec", "Tests", "tests/unit"];
/// Folders and file names that need no test of their own.
const EXEMPT: &str = "tests test __tests__ spec migrations examples scripts docs vendor node_modules benches fixtures \
                      __init__ __main__ conftest setup index main mod lib build types manage";

pub fn run(ctx: &Ctx) -> Verdict {
    let is_replacement = ctx
        .field("/tool_response/type")
        .is_some_and(|kind| kind == "update")
        || ctx
            .output()
            .is_some_and(|said| said.starts_with("Successfully overwrote"));
    let created = ctx
        .files()
        .iter()
        .enumerate()
        .filter(|(_, file)| file.action == "write" && !is_replacement);
    let untested = created.take(50).filter_map(|(index, file)| {
        let path = in_project(ctx, &file.path)?;
        let test = wanted_test(ctx, &path, &ctx.new_content(index).unwrap_or_default())?;
        is_first(ctx, &path)
            .then(|| format!("`{path}` has no test yet; `{test}` would be the usual name."))
    });
    let lines: Vec<String> = untested.collect();
    if lines.is_empty() {
        Verdict::pass()
    } else {
        Verdict::inject(lines.join("\n"))
    }
}

fn wanted_test(ctx: &Ctx, path: &str, content: &str) -> Option<String> {
    let (whole_stem, extension) = path.rsplit_once('.')?;
    let (_, names, inline_mark) = CONVENTIONS
        .iter()
        .find(|(extensions, ..)| extensions.split(' ').any(|known| known == extension))?;
    let parts: Vec<&str> = whole_stem.split('/').collect();
    let (stem, folders) = parts.split_last()?;
    let is_test = stem.starts_with("test_")
        || stem.contains('.')
        || ["_test", "_spec", "Test", "Tests", "Spec"]
            .iter()
            .any(|end| stem.ends_with(end));
    // `lib` and `main` are also where some languages keep all of their sources.
    let is_exempt = |name: &&str| {
        EXEMPT
            .split_ascii_whitespace()
            .any(|exempt| exempt == *name)
    };
    let in_exempt_folder = folders
        .iter()
        .filter(|name| !matches!(**name, "lib" | "main"))
        .any(is_exempt);
    if is_test
        || is_exempt(stem)
        || in_exempt_folder
        || (!inline_mark.is_empty() && content.contains(inline_mark))
    {
        return None;
    }
    let names: Vec<String> = names
        .iter()
        .map(|name| {
            name.replace(".E", &format!(".{extension}"))
                .replacen('N', stem, 1)
        })
        .collect();
    let exists = |path: &str| ctx.may_read(path) && ctx.exists(path);
    // Beside the file, or in a test folder at any level above it, which may mirror the folders in between.
    let mut places = vec![folders.join("/")];
    for (level, tests) in
        (0..=folders.len()).flat_map(|level| TEST_FOLDERS.map(|tests| (level, tests)))
    {
        let root = [&folders[..level], &[tests]].concat();
        if exists(&root.join("/")) {
            places.extend(
                (level..=folders.len()).map(|from| [&root, &folders[from..]].concat().join("/")),
            );
        }
    }
    places.extend((0..folders.len()).map(|level| folders[..level].join("/")));
    let has_test = places.iter().any(|place| {
        names
            .iter()
            .any(|name| exists(&format!("./{place}/{name}")))
    });
    (!has_test).then(|| names[0].clone())
}

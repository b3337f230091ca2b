//! `missing-test`: reminds the model when it creates a source file that has no test.

use wasm_hook_sdk::{Ctx, Verdict};

use crate::{in_project, is_first};

/// How one language names its tests.
struct Convention {
    extensions: &'static [&'static str],
    /// The names that a test of `N.E` can have, the usual one first.
    names: &'static [&'static str],
    /// What marks a test inside the file itself.
    inline_mark: Option<&'static str>,
}

const CONVENTIONS: &[Convention] = &[
    Convention {
        extensions: &["py"],
        names: &["test_N.py", "N_test.py"],
        inline_mark: Some(">>> "),
    },
    Convention {
        extensions: &["js", "jsx", "mjs", "ts", "tsx"],
        names: &[
            "N.test.E",
            "N.spec.E",
            "N.test.ts",
            "N.test.tsx",
            "N.test.js",
        ],
        inline_mark: Some("import.meta.vitest"),
    },
    Convention {
        extensions: &["go"],
        names: &["N_test.go"],
        inline_mark: Some("package main"),
    },
    Convention {
        extensions: &["rs"],
        names: &["tests/N.rs", "N_test.rs", "N/tests.rs"],
        inline_mark: Some("#[test]"),
    },
    Convention {
        extensions: &["rb"],
        names: &["N_spec.rb", "N_test.rb"],
        inline_mark: None,
    },
    Convention {
        extensions: &["java", "kt", "php", "scala"],
        names: &["NTest.E", "NTests.E", "NSpec.E"],
        inline_mark: None,
    },
    Convention {
        extensions: &["swift", "cs"],
        names: &["NTests.E", "NTest.E"],
        inline_mark: None,
    },
    Convention {
        extensions: &["ex"],
        names: &["N_test.exs"],
        inline_mark: Some("iex>"),
    },
];
const TEST_FOLDERS: [&str; 6] = ["tests", "test", "__tests__", "spec", "Tests", "tests/unit"];
/// Folders and file names that need no test of their own.
const EXEMPT: &[&str] = &[
    "tests",
    "test",
    "__tests__",
    "spec",
    "migrations",
    "examples",
    "scripts",
    "docs",
    "vendor",
    "node_modules",
    "benches",
    "fixtures",
    "__init__",
    "__main__",
    "conftest",
    "setup",
    "index",
    "main",
    "mod",
    "lib",
    "build",
    "types",
    "manage",
];

pub fn run(ctx: &Ctx) -> Verdict {
    if is_replacement(ctx) {
        return Verdict::pass();
    }
    let created = ctx
        .files()
        .iter()
        .enumerate()
        .filter(|(_, file)| file.action == "write");
    let mut lines = Vec::new();
    for (index, file) in created.take(50) {
        let Some(path) = in_project(ctx, &file.path) else {
            continue;
        };
        let content = ctx.new_content(index).unwrap_or_default();
        if let Some(test) = wanted_test(ctx, &path, &content)
            && is_first(ctx, &path)
        {
            lines.push(format!(
                "`{path}` has no test yet; `{test}` would be the usual name."
            ));
        }
    }
    if lines.is_empty() {
        Verdict::pass()
    } else {
        Verdict::inject(lines.join("\n"))
    }
}

/// Whether the agent says that the file was there before.
fn is_replacement(ctx: &Ctx) -> bool {
    ctx.field("/tool_response/type")
        .is_some_and(|kind| kind == "update")
        || ctx
            .output()
            .is_some_and(|said| said.starts_with("Successfully overwrote"))
}

/// The usual name of the file's test, if it should have one and has none.
fn wanted_test(ctx: &Ctx, path: &str, content: &str) -> Option<String> {
    let (whole_stem, extension) = path.rsplit_once('.')?;
    let convention = CONVENTIONS
        .iter()
        .find(|convention| convention.extensions.contains(&extension))?;
    let parts: Vec<&str> = whole_stem.split('/').collect();
    let (stem, folders) = parts.split_last()?;
    let has_inline_test = convention
        .inline_mark
        .is_some_and(|mark| content.contains(mark));
    if is_test(stem) || is_exempt(stem, folders) || has_inline_test {
        return None;
    }
    let names: Vec<String> = convention
        .names
        .iter()
        .map(|name| {
            name.replace(".E", &format!(".{extension}"))
                .replacen('N', stem, 1)
        })
        .collect();
    for place in test_places(ctx, folders) {
        if names
            .iter()
            .any(|name| exists(ctx, &format!("./{place}/{name}")))
        {
            return None;
        }
    }
    Some(names[0].clone())
}

fn is_test(stem: &str) -> bool {
    stem.starts_with("test_")
        || stem.contains('.')
        || ["_test", "_spec", "Test", "Tests", "Spec"]
            .iter()
            .any(|end| stem.ends_with(end))
}

fn is_exempt(stem: &str, folders: &[&str]) -> bool {
    // `lib` and `main` are also where some languages keep all of their sources.
    let is_exempt_folder = |name: &&str| EXEMPT.contains(name) && !matches!(*name, "lib" | "main");
    EXEMPT.contains(&stem) || folders.iter().any(is_exempt_folder)
}

/// Beside the file, or in a test folder at any level above it, which may mirror the folders in between.
fn test_places(ctx: &Ctx, folders: &[&str]) -> Vec<String> {
    let mut places = vec![folders.join("/")];
    for level in 0..=folders.len() {
        for tests in TEST_FOLDERS {
            let root = [&folders[..level], &[tests]].concat();
            if !exists(ctx, &root.join("/")) {
                continue;
            }
            for from in level..=folders.len() {
                places.push([&root, &folders[from..]].concat().join("/"));
            }
        }
    }
    for level in 0..folders.len() {
        places.push(folders[..level].join("/"));
    }
    places
}

fn exists(ctx: &Ctx, path: &str) -> bool {
    ctx.may_read(path) && ctx.exists(path)
}

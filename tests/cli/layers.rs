//! A call flows one way through the host's modules.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use crate::sandbox::repository;

/// Each may use only those before it.
const ORDER: &str = "text system home secrets repository event undo verdict agents capabilities rules runtime \
                     approval audit pipeline serve manage cli";

/// The Rust files in a folder and below it.
fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension() == Some("rs".as_ref()) {
            files.push(path);
        }
    }
    files
}

/// A file's text without its comment lines.
fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    lines.join("\n")
}

/// The code of each module in a folder of `host/`, by its path from the crate's root.
fn modules_in(folder: &str) -> BTreeMap<String, String> {
    let host = repository("host");
    let mut modules = BTreeMap::new();
    for file in rust_files(&host.join(folder)) {
        let path = file.strip_prefix(&host).unwrap().with_extension("");
        let names: Vec<&str> = path
            .iter()
            .map(|name| name.to_str().unwrap())
            .filter(|name| *name != "mod")
            .collect();
        modules.insert(names.join("::"), code_of(&file));
    }
    assert!(!modules.is_empty(), "`{folder}` has no code");
    modules
}

/// Adds the paths of the use tree that `text` starts with, and returns what follows it.
fn read_tree<'a>(text: &'a str, prefix: &str, paths: &mut Vec<String>) -> &'a str {
    let text = text.trim_start();
    let is_path = |c: char| c.is_alphanumeric() || "_:*".contains(c);
    let (head, mut rest) = text.split_at(text.find(|c| !is_path(c)).unwrap_or(text.len()));
    let path = format!("{prefix}{head}");
    if !rest.starts_with('{') || !path.ends_with("::") {
        if !head.is_empty() {
            paths.push(path);
        }
        return rest;
    }
    while !rest.starts_with('}') {
        rest = read_tree(&rest[1..], &path, paths);
        rest = &rest[rest.find([',', '}']).unwrap()..];
    }
    &rest[1..]
}

/// Each path in a module's code that starts with `crate`, `super` or `self`, written from the crate's root.
fn used_paths(module: &str, code: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for start in ["crate::", "super::", "self::"] {
        for (at, _) in code.match_indices(start) {
            if !code[..at].ends_with(':') {
                read_tree(&code[at..], "", &mut paths);
            }
        }
    }
    paths.iter().map(|path| resolve(module, path)).collect()
}

fn resolve(module: &str, path: &str) -> String {
    let mut names: Vec<&str> = module.split("::").collect();
    for name in path.split("::") {
        match name {
            "crate" => names.clear(),
            "super" => {
                names.pop();
            }
            "self" => {}
            name => names.push(name),
        }
    }
    names.join("::")
}

/// The modules that are in a circle of imports, or lead to one.
///
/// A subfolder counts as one module, since its files share what its `mod.rs` defines.
fn entangled(modules: &BTreeMap<String, String>) -> Vec<String> {
    let owner = |path: &str| {
        let names: Vec<&str> = path.split("::").take(2).collect();
        if modules.contains_key(&names.join("::")) {
            names.join("::")
        } else {
            names[0].to_owned()
        }
    };
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, code) in modules {
        let used = imports.entry(owner(module)).or_default();
        used.extend(used_paths(module, code).iter().map(|path| owner(path)));
        used.remove(&owner(module));
    }
    // Takes away each module that uses none of the rest, for as long as there is one.
    while let Some((leaf, _)) = imports
        .iter()
        .find(|(_, used)| !used.iter().any(|name| imports.contains_key(name)))
    {
        imports.remove(&leaf.clone());
    }
    imports.into_keys().collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let order: Vec<&str> = ORDER.split_whitespace().collect();
    let library = code_of(&repository("host/lib.rs"));
    for module in library
        .lines()
        .filter_map(|line| line.strip_suffix(';')?.rsplit(' ').next())
    {
        let rank = order
            .iter()
            .position(|name| *name == module)
            .unwrap_or_else(|| panic!("`{module}` has no place"));
        let source: String = modules_in(module).into_values().collect();
        assert!(!source.is_empty(), "{module}");
        let mut paths = Vec::new();
        for after in source.split("crate::").skip(1) {
            read_tree(after, "", &mut paths);
        }
        for path in paths {
            let used = path.split("::").next().unwrap();
            assert!(order[..=rank].contains(&used), "`{module}` uses `{used}`");
        }
    }
}

#[test]
fn the_files_of_rules_import_in_no_circle() {
    assert_eq!(entangled(&modules_in("rules")), [""; 0]);
}

#[test]
fn the_files_of_runtime_import_in_no_circle() {
    assert_eq!(entangled(&modules_in("runtime")), [""; 0]);
}

#[test]
fn a_circle_of_imports_is_found() {
    let modules = [
        ("stage", "use self::a::A;"),
        ("stage::a", "use super::{b::{self, B}, leaf::Leaf};"),
        ("stage::b", "fn f() { crate::stage::Reexported::new(); }"),
        ("stage::leaf", "use crate::text;"),
    ];
    let modules = modules.map(|(name, code)| (name.to_owned(), code.to_owned()));
    assert_eq!(
        entangled(&modules.into()),
        ["stage", "stage::a", "stage::b"]
    );
}

#[test]
fn nothing_in_manage_prints() {
    let ways_to_print = [
        "print!",
        "println!",
        "dbg!",
        "out!",
        "stdout()",
        "stderr()",
        "io::stdout",
        "io::stderr",
    ];
    for (module, code) in modules_in("manage") {
        for way in ways_to_print {
            assert!(!code.contains(way), "`{module}` uses `{way}`");
        }
    }
}

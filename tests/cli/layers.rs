//! A call flows one way through the host's modules.

use std::{fs, path::Path};

use crate::sandbox::repository;

/// Each may use only those before it.
const ORDER: &str = "text system home secrets repository shell event verdict agents capabilities rules runtime \
                     approval audit pipeline serve manage cli";

fn sources(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap_or_default(),
    }
}

/// The first name of each path that follows `crate::`.
fn used_modules(after: &str) -> Vec<String> {
    let name = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    let Some(group) = after.strip_prefix('{') else {
        return vec![name(after)];
    };
    let mut depth = 0;
    let is_outermost = |c: &char| {
        depth += i32::from(*c == '{') - i32::from(*c == '}');
        depth == 0
    };
    let outermost: String = group
        .split(';')
        .next()
        .unwrap()
        .chars()
        .filter(is_outermost)
        .collect();
    outermost
        .split(',')
        .map(name)
        .filter(|name| !name.is_empty())
        .collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let order: Vec<&str> = ORDER.split_whitespace().collect();
    let library = fs::read_to_string(repository("host/lib.rs")).unwrap();
    for module in library
        .lines()
        .filter_map(|line| line.strip_suffix(';')?.rsplit(' ').next())
    {
        let rank = order
            .iter()
            .position(|name| *name == module)
            .unwrap_or_else(|| panic!("`{module}` has no place"));
        let source = sources(&repository("host").join(module));
        assert!(!source.is_empty(), "{module}");
        for used in source.split("crate::").skip(1).flat_map(used_modules) {
            assert!(
                order[..=rank].contains(&used.as_str()),
                "`{module}` uses `{used}`"
            );
        }
    }
}

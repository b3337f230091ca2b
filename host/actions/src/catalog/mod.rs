//! The catalogue: the only place that knows a program.
//!
//! Each file in `catalog/` describes one program in the [`format`]. The build packs them into the binary, with an
//! index by name. Users and trusted projects add programs in the same format.

pub mod format;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::format::{MAX_NAME, Program, Syntax};
use crate::Dialect;

static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/index.bin"));
static PROGRAMS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/programs.bin"));

/// The built-in programs, and any that were added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    added: Vec<Program>,
}

impl Catalog {
    /// Adds a program. If it is known already, its new forms are tried first, and the old ones stay.
    pub fn add(&mut self, mut program: Program) {
        if let Some(known) = self.find(&program.name) {
            let mut merged = Arc::unwrap_or_clone(known);
            if !merged.keys().contains(&program.name) {
                // It is one of a family, as `python3` is, and the others stay as they are.
                merged.name = program.name;
                merged.aliases.clear();
                merged.powershell_aliases.clear();
                merged.cmd_aliases.clear();
            }
            if program.syntax != Syntax::default() {
                merged.syntax = program.syntax;
            }
            merged.abbreviates_options |= program.abbreviates_options;
            merged.abbreviates_commands |= program.abbreviates_commands;
            merged.directory = program.directory.or(merged.directory);
            merged.aliases.append(&mut program.aliases);
            merged
                .powershell_aliases
                .append(&mut program.powershell_aliases);
            merged.cmd_aliases.append(&mut program.cmd_aliases);
            merged.options.append(&mut program.options);
            merged.dry_run.append(&mut program.dry_run);
            merged.secrets.append(&mut program.secrets);
            merged.does.append(&mut program.does);
            merged.forms.splice(..0, program.forms);
            program = merged;
        }
        self.added.push(program);
    }

    /// The program that goes by this name in any shell.
    pub fn find(&self, name: &str) -> Option<Arc<Program>> {
        let unversioned = without_version(name);
        let family = name.split(['.', '_']).next().unwrap_or_default();
        self.get(name)
            .or_else(|| self.get(&format!("{unversioned}*")))
            .or_else(|| self.get(&format!("{family}*")))
    }

    /// The program that goes by this name only in that shell.
    pub fn find_alias(&self, name: &str, dialect: Dialect) -> Option<Arc<Program>> {
        match dialect {
            Dialect::PowerShell => self.get(&format!("powershell/{name}")),
            Dialect::Cmd => self.get(&format!("cmd/{name}")),
            Dialect::Bash | Dialect::Fish => None,
        }
    }

    fn get(&self, key: &str) -> Option<Arc<Program>> {
        let added = self
            .added
            .iter()
            .rfind(|program| program.keys().iter().any(|own| own == key));
        added.cloned().or_else(|| built_in(key)).map(Arc::new)
    }
}

fn built_in(key: &str) -> Option<Program> {
    let mut padded = [0; MAX_NAME];
    padded.get_mut(..key.len())?.copy_from_slice(key.as_bytes());
    let (records, _) = INDEX.as_chunks::<{ MAX_NAME + 4 }>();
    let found = records
        .binary_search_by(|record| record[..MAX_NAME].cmp(&padded))
        .ok()?;
    let offset = u32::from_le_bytes(*records[found].last_chunk()?);
    postcard::from_bytes(&PROGRAMS[offset as usize..]).ok()
}

/// As `pip3.12` is `pip`.
pub(crate) fn without_version(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

#[test]
fn the_schema_is_current() {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let schema = generator.into_root_schema_for::<format::Program>();
    let text = format!("{:#}\n", schema.as_value());
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../docs/schemas/program.json"
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "run this with UPDATE_DOCS=1"
    );
}

//! Validates the catalogue and packs it, so that a call decodes only the programs in its line.

#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "src/catalog/format/mod.rs"]
mod format;

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    pack_catalog(&out)?;
    pack_sources(&out)
}

/// Writes the programs one after another, and an index of fixed-size records that is sorted by name.
fn pack_catalog(out: &Path) -> Result<()> {
    let mut programs = Vec::new();
    let mut offsets = BTreeMap::new();
    for (path, text) in files_under(Path::new("catalog"))? {
        let name = path
            .trim_start_matches("catalog/")
            .trim_end_matches(".toml");
        let mut program = format::parse(name, &text).unwrap_or_else(|flaw| panic!("{path}:{flaw}"));
        for key in program.keys() {
            let earlier = offsets.insert(key.clone(), programs.len() as u32);
            assert!(
                earlier.is_none(),
                "{path}: another file has the name `{key}`"
            );
        }
        for form in &mut program.forms {
            form.examples.clear();
        }
        programs.extend(postcard::to_vec(&program)?);
    }

    let mut index = Vec::new();
    for (key, offset) in offsets {
        assert!(key.len() <= format::MAX_NAME, "`{key}` is too long a name");
        let mut record = key.into_bytes();
        record.resize(format::MAX_NAME, 0);
        record.extend(offset.to_le_bytes());
        index.extend(record);
    }
    fs::write(out.join("programs.bin"), programs)?;
    fs::write(out.join("index.bin"), index)?;
    Ok(())
}

fn pack_sources(out: &Path) -> Result<()> {
    let mut sources = BTreeMap::new();
    for path in ["Cargo.toml", "build.rs", "src", "catalog"] {
        println!("cargo::rerun-if-changed={path}");
        sources.extend(files_under(Path::new(path))?);
    }
    fs::write(out.join("sources.bin"), postcard::to_vec(&sources)?)?;
    Ok(())
}

/// The text of each file, by its path.
fn files_under(path: &Path) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            files.extend(files_under(&entry?.path())?);
        }
    } else if path
        .extension()
        .is_some_and(|extension| extension == "rs" || extension == "toml")
    {
        files.insert(
            path.to_string_lossy().replace('\\', "/"),
            fs::read_to_string(path)?,
        );
    }
    Ok(files)
}

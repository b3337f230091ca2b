//! Generates `docs/schemas/` from the types that read each kind of file. The catalogue's crate does its own.

use std::{env, fs, path::Path};

use schemars::{JsonSchema, generate::SchemaSettings};

use crate::rules::{config::Config, manifest::Manifest, policy::PolicyFile};

fn assert_current<T: JsonSchema>(name: &str) {
    let schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<T>();
    let text = format!("{:#}\n", schema.as_value());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("docs/schemas/{name}.json"));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "run this with UPDATE_DOCS=1"
    );
}

#[test]
fn the_schemas_are_current() {
    assert_current::<Manifest>("manifest");
    assert_current::<PolicyFile>("rules");
    assert_current::<Config>("config");
    assert_current::<super::case::Table>("cases");
}

//! Any text is a manifest, a config or a rule without code, or gets an error that names its file.
#![no_main]

use wasm_hook::rules::{config::Config, manifest::Manifest, policy::Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let errors = [
        Manifest::parse(text, "r.toml".as_ref()).err(),
        Config::parse(text, "r.toml".as_ref()).err(),
        Policy::parse(text, "r.toml".as_ref()).err(),
    ];
    assert!(
        errors
            .iter()
            .flatten()
            .all(|error| error.to_string().contains("r.toml"))
    );
});

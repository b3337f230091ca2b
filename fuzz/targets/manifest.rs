//! Any text is a manifest or a config, or gets an error that names its file.
#![no_main]

use wasm_hook::rules::{config::Config, manifest::Manifest};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let errors = [
        Manifest::parse(text, "r.toml".as_ref()).err(),
        Config::parse(text, "r.toml".as_ref()).err(),
    ];
    assert!(
        errors
            .iter()
            .flatten()
            .all(|error| error.to_string().contains("r.toml"))
    );
});

//! What is known of a path from its name alone.
//!
//! The host and the guards both need this. It is a crate of its own because the guards are built for WebAssembly.

pub mod output;
pub mod place;
pub mod secret_files;
pub mod secrets;
pub mod system;

/// Whether any of these patterns matches.
pub fn matches(globs: &[&str], text: &str) -> bool {
    // Most differ at once, which is far cheaper to see than to match.
    let may_match = |glob: &str| {
        glob.starts_with(['*', '?', '[', '{']) || glob.bytes().next() == text.bytes().next()
    };
    globs
        .iter()
        .any(|glob| may_match(glob) && fast_glob::glob_match(glob, text))
}

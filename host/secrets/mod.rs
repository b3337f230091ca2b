//! Keeps secrets out of what the model reads and out of what is stored.
//!
//! [`mask::known_formats`] is strict enough for a tool's output: it turns `ghp_` and the 36 characters after it
//! into a marker. [`mask::for_log`] also covers whatever is labelled as a secret, such as `PASSWORD=hunter2`.

pub mod mask;

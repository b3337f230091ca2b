//! Any line is read, or called unclear, without a crash or a hang.
#![no_main]

use wasm_hook_actions::{Context, Dialect, analyse};

/// Any panic is a finding, but for the one in the tokenizer that `bash/syntax.rs` expects.
fn allow_tokenizer_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |place| place.file());
        if !file.ends_with("tokenizer.rs") {
            report(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: allow_tokenizer_panic(), |line: &str| {
    let context = Context::detached("/p", "/h");
    for dialect in [
        Dialect::Bash,
        Dialect::Fish,
        Dialect::PowerShell,
        Dialect::Cmd,
    ] {
        let analysis = analyse(line, dialect, &context);
        assert_ne!(
            analysis.unclear.as_deref(),
            Some("it is too intricate to read")
        );
        assert!(
            analysis
                .listed()
                .iter()
                .enumerate()
                .all(|(at, command)| command.piped_from < Some(at))
        );
    }
});

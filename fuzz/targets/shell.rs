//! Any line is read, or called unclear, without a crash or a hang.
#![no_main]

use wasm_hook_actions::{Context, Dialect, analyse};

libfuzzer_sys::fuzz_target!(|line: &str| {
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

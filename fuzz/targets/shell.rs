//! Any line is read, or called unclear, without a crash or a hang.
#![no_main]

use wasm_hook::shell::{Dialect, Place, analyse};

libfuzzer_sys::fuzz_target!(|line: &str| {
    for dialect in [Dialect::Bash, Dialect::PowerShell, Dialect::Cmd] {
        let script = analyse(
            line,
            dialect,
            Place {
                dir: Some("/p".to_owned()),
                home: Some("/h".to_owned()),
            },
        );
        assert_ne!(
            script.unclear.as_deref(),
            Some("it is too intricate to read")
        );
        assert!(
            script
                .commands
                .iter()
                .enumerate()
                .all(|(at, command)| command.piped_from < Some(at as u32))
        );
    }
});

//! Every header of a patch gives a file.
#![no_main]

libfuzzer_sys::fuzz_target!(|patch: &str| {
    let files = wasm_hook::event::patch::files(patch, "/p");
    assert!(
        files.len()
            >= patch
                .lines()
                .filter(|line| line.starts_with("*** Delete File: "))
                .count()
    );
    assert!(files.iter().all(|file| file.path.starts_with('/')));
});

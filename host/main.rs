fn main() -> std::process::ExitCode {
    wasm_hook::cli::main().into()
}

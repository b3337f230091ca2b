fn main() {
    // More than the host's own stack limit lets a guest use, so that deep recursion is reported as such.
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("wasm32")) {
        println!("cargo::rustc-link-arg=-zstack-size=4194304");
    }
}

/// More than the host's own stack limit lets a guest use, so that deep recursion is reported as such.
const STACK: usize = 4 << 20;
/// Room between the stack and the statics for the copy that `rewind.rs` keeps.
const GAP: usize = 1 << 20;

fn main() {
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("wasm32")) {
        println!("cargo::rustc-link-arg=-zstack-size={STACK}");
        println!("cargo::rustc-link-arg=--global-base={}", STACK + GAP);
    }
}

//! Turns `checks.toml` into constants.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=checks.toml");
    let file: toml_edit::DocumentMut = fs::read_to_string("checks.toml")?.parse()?;
    let mut code = String::new();
    let mut by_kind = String::new();
    for check in file["check"]
        .as_array_of_tables()
        .ok_or("there are no checks")?
    {
        let text = |key: &str| {
            check
                .get(key)
                .and_then(|value| value.as_str())
                .unwrap_or_default()
        };
        let name = format!("{}_{}", text("id"), text("variant"))
            .replace(['.', '-'], "_")
            .to_uppercase();
        let name = name.trim_end_matches('_');
        let (first, rest) = text("profile").split_at(1);
        writeln!(
            code,
            "pub const {name}: Check = Check {{ id: {:?}, denies: {}, profile: Profile::{}{rest}, loss: {:?}, instead: {:?} }};",
            text("id"),
            text("verdict") == "deny",
            first.to_uppercase(),
            text("loss"),
            text("instead"),
        )?;
        if !text("on").is_empty() {
            write!(by_kind, "({:?}, {name}),", text("on"))?;
        }
    }
    writeln!(code, "const BY_KIND: &[(&str, Check)] = &[{by_kind}];")?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("checks.rs"), code)?;
    Ok(())
}

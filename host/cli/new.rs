//! `wasm-hook new`

use std::path::PathBuf;

use anyhow::Result;

use super::terminal::out;
use crate::{
    manage::new::{self, Toolchain},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// The language to write it in
    #[arg(long, default_value = "js")]
    lang: Toolchain,
    /// The folder to make, whose name is the rule's
    name: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let name = new::create(&args.name, args.lang)?;
    let needs_build = args.lang != Toolchain::Js;
    out!("Wrote a rule that denies `npm publish`. Next:\n");
    out!("  cd {}", text::shell_quote(&args.name.to_string_lossy()));
    if args.lang == Toolchain::Ts {
        out!("  npm install");
    }
    if needs_build {
        out!("  wasm-hook build");
    }
    out!("  wasm-hook check      # runs {name}.cases.toml");
    let extension = if matches!(args.lang, Toolchain::Js | Toolchain::Ts) {
        "js"
    } else {
        "wasm"
    };
    out!("  wasm-hook add {name}.{extension}   # makes it live for every agent");
    Ok(())
}

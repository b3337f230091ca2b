//! One npm package for each platform, and a small one that depends on them all. Nothing runs when they are installed.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    Build, DESCRIPTION, VERSION,
    archive::{self, Member},
    documents,
};

pub fn write(folder: &Path, builds: &[Build]) -> Result<()> {
    let mut platforms = json!({});
    for build in builds {
        let name = format!("wasm-hook-{}", build.platform);
        let (os, cpu) = build
            .platform
            .split_once('-')
            .context("a platform is OS-CPU")?;
        let mut manifest = json!({"os": [os], "cpu": [cpu], "preferUnplugged": true});
        if build.target.ends_with("linux-gnu") {
            manifest["libc"] = json!(["glibc"]);
        }
        pack(folder, &name, manifest, vec![build.program.clone()])?;
        platforms[name] = VERSION.into();
    }
    let manifest = json!({
        "bin": {"wasm-hook": "launcher.cjs"},
        "types": "wasm-hook.d.ts",
        "optionalDependencies": platforms,
    });
    let mut members = documents(&["README.md", "sdk/wasm-hook.d.ts", "sdk/web.d.ts"])?;
    members.push(Member::program(
        "launcher.cjs",
        include_str!("../../packaging/launcher.cjs"),
    ));
    pack(folder, "wasm-hook", manifest, members)
}

fn pack(folder: &Path, name: &str, mut manifest: Value, mut members: Vec<Member>) -> Result<()> {
    for (key, value) in [
        ("name", name),
        ("version", VERSION),
        ("description", DESCRIPTION),
        ("license", "MIT"),
    ] {
        manifest[key] = value.into();
    }
    members.push(Member::file("package.json", format!("{manifest:#}\n")));
    members.extend(documents(&["LICENSE"])?);
    let file = folder.join(format!("{name}-{VERSION}.tgz"));
    Ok(fs::write(file, archive::tar_gz("package/", &members)?)?)
}

//! A Python wheel whose one script is the native program.

use std::{fs, path::Path};

use anyhow::Result;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use super::{
    Build, DESCRIPTION, VERSION,
    archive::{self, Member},
};
use crate::root;

pub fn write(folder: &Path, build: &Build) -> Result<()> {
    let stem = format!("wasm_hook-{VERSION}");
    let info = |name: &str, text: String| Member::file(&format!("{stem}.dist-info/{name}"), text);
    let readme = fs::read_to_string(root().join("README.md"))?;
    let metadata = format!(
        "Metadata-Version: 2.4\nName: wasm-hook\nVersion: {VERSION}\nSummary: {DESCRIPTION}\nLicense-Expression: MIT\n\
         License-File: LICENSE\nDescription-Content-Type: text/markdown\n\n{readme}"
    );
    let mut wheel = "Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\n".to_owned();
    for tag in build.wheel_tags.split('.') {
        wheel += &format!("Tag: py3-none-{tag}\n");
    }
    let mut members = vec![
        Member {
            name: format!("{stem}.data/scripts/{}", build.program.name),
            ..build.program.clone()
        },
        info("METADATA", metadata),
        info("WHEEL", wheel),
        info(
            "licenses/LICENSE",
            fs::read_to_string(root().join("LICENSE"))?,
        ),
    ];
    let mut record = String::new();
    for Member { name, bytes, .. } in &members {
        let digest = URL_SAFE_NO_PAD.encode(Sha256::digest(bytes));
        record += &format!("{name},sha256={digest},{}\n", bytes.len());
    }
    members.push(info(
        "RECORD",
        format!("{record}{stem}.dist-info/RECORD,,\n"),
    ));
    let file = folder.join(format!("{stem}-py3-none-{}.whl", build.wheel_tags));
    Ok(fs::write(file, archive::zip(&members)?)?)
}

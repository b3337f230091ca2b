//! Makes every package of a release from the same programs, so that all routes install the same bytes.

mod archive;
mod npm;
mod scripts;
mod wheel;

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use self::archive::Member;
use crate::root;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DESCRIPTION: &str =
    "Stops a coding agent from destroying your work, and brings back what it destroys anyway";

/// Each Rust target, with Node's name for its platform and Python's tags. Of several for one platform, the first is packaged.
const TARGETS: &[(&str, &str, &str)] = &[
    (
        "x86_64-unknown-linux-musl",
        "linux-x64",
        "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    ),
    (
        "x86_64-unknown-linux-gnu",
        "linux-x64",
        "manylinux_2_36_x86_64",
    ),
    (
        "aarch64-unknown-linux-musl",
        "linux-arm64",
        "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ),
    (
        "aarch64-unknown-linux-gnu",
        "linux-arm64",
        "manylinux_2_36_aarch64",
    ),
    (
        "i686-unknown-linux-gnu",
        "linux-ia32",
        "manylinux_2_36_i686",
    ),
    ("aarch64-apple-darwin", "darwin-arm64", "macosx_11_0_arm64"),
    ("x86_64-apple-darwin", "darwin-x64", "macosx_10_12_x86_64"),
    ("x86_64-pc-windows-msvc", "win32-x64", "win_amd64"),
    ("x86_64-pc-windows-gnu", "win32-x64", "win_amd64"),
    ("i686-pc-windows-msvc", "win32-ia32", "win32"),
    ("i686-pc-windows-gnu", "win32-ia32", "win32"),
];

/// The program for one target.
struct Build {
    target: &'static str,
    platform: &'static str,
    wheel_tags: &'static str,
    /// Under the name that it is installed with.
    program: Member,
}

impl Build {
    fn archive_name(&self) -> String {
        format!("wasm-hook-{}.tar.gz", self.target)
    }
}

/// `folder` holds `wasm-hook-TARGET[.exe]` for each target, and gets the packages. `url` is where it will be served.
pub fn run(folder: &Path, url: &str) -> Result<()> {
    let mut builds = Vec::new();
    let mut digests = String::new();
    for &(target, platform, wheel_tags) in TARGETS {
        let suffix = if target.contains("windows") {
            ".exe"
        } else {
            ""
        };
        let name = format!("wasm-hook-{target}{suffix}");
        if !folder.join(&name).exists() {
            continue;
        }
        let program = Member::program(&format!("wasm-hook{suffix}"), fs::read(folder.join(&name))?);
        digests += &format!("{}  {name}\n", hex::encode(Sha256::digest(&program.bytes)));
        builds.push(Build {
            target,
            platform,
            wheel_tags,
            program,
        });
    }
    ensure!(
        !builds.is_empty(),
        "`{}` has no `wasm-hook-TARGET`",
        folder.display()
    );

    let mut all_digests = digests.clone();
    for build in &builds {
        let mut members = documents(&["README.md", "LICENSE", "CHANGELOG.md"])?;
        members.push(build.program.clone());
        let archive = archive::tar_gz("", &members)?;
        all_digests += &format!(
            "{}  {}\n",
            hex::encode(Sha256::digest(&archive)),
            build.archive_name()
        );
        fs::write(folder.join(build.archive_name()), archive)?;
    }
    fs::write(folder.join("SHA256SUMS"), all_digests)?;
    fs::write(folder.join("VERSION"), format!("{VERSION}\n"))?;

    builds.dedup_by_key(|build| build.platform);
    npm::write(folder, &builds)?;
    for build in &builds {
        wheel::write(folder, build)?;
    }
    scripts::write_installers(folder, url, &digests)?;
    scripts::write_formula(folder, url, &builds)
}

/// Files of the repository, each under its bare name.
fn documents(paths: &[&str]) -> Result<Vec<Member>> {
    let read = |path: &&str| {
        Ok(Member::file(
            path.rsplit('/').next().unwrap_or(path),
            fs::read(root().join(path))?,
        ))
    };
    paths.iter().map(read).collect()
}

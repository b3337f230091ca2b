//! Replaces this program with a release, once that has been seen to work.

use std::{
    env,
    io::Write,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{
    download,
    packaged::{Manager, real_program},
};
use crate::{capabilities::exec, system::os, text};

pub const CURRENT_VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum Outcome {
    UpToDate,
    /// A package manager owns the program, and this command upgrades it.
    Deferred {
        command: &'static str,
    },
    Updated {
        version: String,
    },
}

/// `from` takes the place of the release address that was built in.
pub fn run(from: Option<&str>, force: bool) -> Result<Outcome> {
    if let Some(manager) = Manager::of(&real_program()?).filter(|_| from.is_none()) {
        let command = manager.upgrade_command();
        return Ok(Outcome::Deferred { command });
    }
    let base = from.or(option_env!("WASM_HOOK_RELEASE_URL")).context(
        "this build has no release address\n\
         hint: install it again the way that you did before, or give one with `--from`",
    )?;
    let release = Release {
        base: base.trim_end_matches('/'),
    };
    let version = release.version()?;
    if numbers(&version) <= numbers(CURRENT_VERSION) && !force {
        return Ok(Outcome::UpToDate);
    }
    replace_self(&release.program()?)?;
    Ok(Outcome::Updated { version })
}

pub fn numbers(version: &str) -> Vec<u64> {
    version
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect()
}

struct Release<'a> {
    base: &'a str,
}

impl Release<'_> {
    fn file(&self, name: &str) -> Result<Vec<u8>> {
        let url = format!("{}/{name}", self.base);
        download::get(&url)?.with_context(|| format!("the release has no `{name}`"))
    }

    fn version(&self) -> Result<String> {
        let version = text::one_line(&text::decode(self.file("VERSION")?)?, 40);
        ensure!(
            numbers(&version).len() == 3,
            "the release's `VERSION` holds `{version}`, which is no version"
        );
        Ok(version)
    }

    /// The program for this machine, checked against its digest.
    fn program(&self) -> Result<Vec<u8>> {
        let name = format!(
            "wasm-hook-{}{}",
            env!("BUILD_TARGET"),
            env::consts::EXE_SUFFIX
        );
        let sums = text::decode(self.file("SHA256SUMS")?)?;
        let (digest, _) = sums
            .lines()
            .filter_map(|line| line.split_once(' '))
            .find(|(_, file)| file.trim().trim_start_matches('*') == name)
            .with_context(|| format!("the release's `SHA256SUMS` does not list `{name}`"))?;
        let program = self.file(&name)?;
        download::verify("the download", digest, &text::sha256(&program))?;
        Ok(program)
    }
}

fn replace_self(program: &[u8]) -> Result<()> {
    let own = real_program()?;
    let draft = tempfile::Builder::new()
        .suffix(env::consts::EXE_SUFFIX)
        .tempfile_in(own.parent().unwrap_or(&own));
    let mut draft = draft.with_context(|| format!("cannot write beside `{}`", own.display()))?;
    draft.write_all(program)?;
    let draft = draft.into_temp_path();
    os::make_executable(&draft)?;
    ensure!(
        denies_a_probe(&draft),
        "the new program does not work here, so the old one stays"
    );
    self_replace::self_replace(&draft)
        .with_context(|| format!("cannot replace `{}`", own.display()))
}

/// This also compiles the new guards, so that the next call does not wait.
fn denies_a_probe(program: &Path) -> bool {
    let mut command = Command::new(program);
    command.args([
        "test",
        "--json",
        "wasm-hook approve 0",
        "builtin:self-protect",
    ]);
    let deadline = Instant::now() + Duration::from_secs(120);
    let Ok(output) = exec::capture(&mut command, Vec::new(), deadline) else {
        return false;
    };
    output.code == Some(0) && String::from_utf8_lossy(&output.stdout).contains("self.consent")
}

//! `wasm-hook update`

use std::{
    env,
    io::Write,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{
    share::{download, verify},
    terminal::out,
};
use crate::{capabilities::exec, system::os, text};

#[derive(clap::Args)]
pub struct Args {
    /// Where the release's files are, in place of the address that was built in
    #[arg(long, value_name = "URL")]
    from: Option<String>,
    /// Install the release even if it is not newer
    #[arg(long, short)]
    force: bool,
}

fn numbers(version: &str) -> Vec<u64> {
    version
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect()
}

pub fn run(args: &Args) -> Result<()> {
    let base = args
        .from
        .as_deref()
        .or(option_env!("WASM_HOOK_RELEASE_URL"));
    let base = base.context("this build has no release address\nhint: install it again the way that you did before, or give one with `--from`")?;
    let fetch = |name: &str| {
        download(&format!("{}/{name}", base.trim_end_matches('/')))?
            .with_context(|| format!("the release has no `{name}`"))
    };
    let (current, latest) = (
        env!("CARGO_PKG_VERSION"),
        text::one_line(&text::decode(fetch("VERSION")?)?, 40),
    );
    ensure!(
        numbers(&latest).len() == 3,
        "the release's `VERSION` holds `{latest}`, which is no version"
    );
    if numbers(&latest) <= numbers(current) && !args.force {
        out!("wasm-hook {current} is up to date.");
        return Ok(());
    }
    let (name, sums) = (
        format!(
            "wasm-hook-{}{}",
            env!("BUILD_TARGET"),
            env::consts::EXE_SUFFIX
        ),
        text::decode(fetch("SHA256SUMS")?)?,
    );
    let digest = sums
        .lines()
        .filter_map(|line| line.split_once(' '))
        .find(|(_, file)| file.trim().trim_start_matches('*') == name);
    let (digest, _) =
        digest.with_context(|| format!("the release's `SHA256SUMS` does not list `{name}`"))?;
    let program = fetch(&name)?;
    verify("the download", digest, &text::sha256(&program))?;

    let own = dunce::canonicalize(env::current_exe()?)?;
    let draft = tempfile::Builder::new()
        .suffix(env::consts::EXE_SUFFIX)
        .tempfile_in(own.parent().unwrap_or(&own));
    let mut draft = draft.with_context(|| format!("cannot write beside `{}`", own.display()))?;
    draft.write_all(&program)?;
    let draft = draft.into_temp_path();
    os::make_executable(&draft)?;
    // This also compiles the new guards, so that the next call does not wait.
    let mut trial = Command::new(&draft);
    let trial = exec::capture(
        trial.args([
            "test",
            "--json",
            "wasm-hook approve 0",
            "builtin:self-protect",
        ]),
        Vec::new(),
        Instant::now() + Duration::from_secs(120),
    );
    let denies = trial.is_ok_and(|output| {
        output.code == Some(0) && String::from_utf8_lossy(&output.stdout).contains("self.consent")
    });
    ensure!(
        denies,
        "the new program does not work here, so the old one stays"
    );
    self_replace::self_replace(&draft)
        .with_context(|| format!("cannot replace `{}`", own.display()))?;
    out!("Updated wasm-hook from {current} to {latest}.");
    Ok(())
}

//! The two installers and the Homebrew formula. Each holds the digests of what it downloads.

use std::{fs, path::Path};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Build, DESCRIPTION, VERSION};
use crate::root;

pub fn write_installers(folder: &Path, url: &str, digests: &str) -> Result<()> {
    for name in ["install.sh", "install.ps1"] {
        let template = fs::read_to_string(root().join("xtask/packaging").join(name))?;
        fs::write(
            folder.join(name),
            template.replace("@URL@", url).replace("@DIGESTS@", digests),
        )?;
    }
    Ok(())
}

pub fn write_formula(folder: &Path, url: &str, builds: &[Build]) -> Result<()> {
    let mut formula = format!(
        "class WasmHook < Formula\n  desc \"{DESCRIPTION}\"\n  version \"{VERSION}\"\n  license \"MIT\"\n"
    );
    for build in builds {
        let (system, processor) = match build.platform {
            "darwin-arm64" => ("macos", "arm"),
            "darwin-x64" => ("macos", "intel"),
            "linux-arm64" => ("linux", "arm"),
            "linux-x64" => ("linux", "intel"),
            _ => continue,
        };
        let name = build.archive_name();
        let digest = hex::encode(Sha256::digest(fs::read(folder.join(&name))?));
        formula += &format!(
            "\n  on_{system} do\n    on_{processor} do\n      url \"{url}/{name}\"\n      sha256 \"{digest}\"\n    end\n  end\n"
        );
    }
    formula += r##"
  def install
    bin.install "wasm-hook"
    generate_completions_from_executable(bin/"wasm-hook", "completions")
  end

  test do
    assert_match "verdict: deny", shell_output("#{bin}/wasm-hook test 'git push --force origin main'")
  end
end
"##;
    Ok(fs::write(folder.join("wasm-hook.rb"), formula)?)
}

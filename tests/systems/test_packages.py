"""Each package, installed from a local file with no Rust on `PATH`.

`WASM_HOOK_DIST` is what `cargo xtask package` made.
"""

import functools
import json
import os
import shutil
import unittest
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from harness import User, assert_blocks_and_undoes, scratch

DIST = Path(os.environ.get("WASM_HOOK_DIST", "")).resolve()


def one(pattern: str) -> str:
    (file,) = DIST.glob(pattern)
    return str(file)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format, *args):
        pass


class Packages(unittest.TestCase):
    def setUp(self):
        user = self.user = User(scratch(self), Path())
        tools = user.root / "tools"
        tools.mkdir()
        for name in ("node", "npm", "npx", "uvx", "uv"):
            (tools / name).symlink_to(os.path.realpath(shutil.which(name)))
        user.env["PATH"] = f"{tools}:/usr/bin:/bin"
        self.assertIsNone(shutil.which("cargo", path=user.env["PATH"]))
        (user.home / ".claude").mkdir()

    def assert_lasts(self, launcher: list[str], cache: str, upgrade: str) -> None:
        user = self.user
        self.assertIn("The guard is live", user.check([*launcher, "install"]))
        settings = json.loads((user.home / ".claude/settings.json").read_text())
        user.program = Path(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"])
        self.assertEqual(user.program, user.home / ".wasm-hook/bin/wasm-hook")

        # A package that is newer than the copy replaces it.
        origin = user.program.with_name("wasm-hook-origin.json")
        origin.write_text(json.dumps(json.loads(origin.read_text()) | {"release": "0.0.1"}))
        user.program.write_text("an older program")
        user.check([*launcher, "list"])

        shutil.rmtree(user.home / cache)
        assert_blocks_and_undoes(self, user)
        self.assertIn(upgrade, user.run("update"))
        self.assertIn("self.consent", user.bash(f"{upgrade} approve 1"))

    def test_npx(self):
        packages = [f"--package={one(pattern)}" for pattern in ("wasm-hook-[0-9]*.tgz", "wasm-hook-linux-x64-*.tgz")]
        self.assert_lasts(["npx", "--yes", "--offline", *packages, "wasm-hook"], ".npm", "npx wasm-hook@latest")

    def test_uvx(self):
        launcher = ["uvx", "--offline", "--from", one("*linux*x86_64.whl"), "wasm-hook"]
        self.assert_lasts(launcher, ".cache/uv", "uvx wasm-hook@latest")

    def serve(self, folder: Path) -> None:
        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
        Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.user.env["WASM_HOOK_RELEASE_URL"] = f"http://127.0.0.1:{server.server_port}"

    def assert_checks_digest(self, installer: list[str], name: str) -> Path:
        user, program = self.user, self.user.home / ".local/bin" / name
        for file in DIST.iterdir():
            user.write(f"~/tampered/{file.name}", "#!/bin/sh\n")
        self.serve(user.home / "tampered")
        self.assertIn("not the one that was released", user.start(installer).stderr)
        self.assertEqual(list(program.parent.iterdir()), [])
        self.serve(DIST)
        for _ in ("install", "upgrade"):
            user.check(installer)
        return program

    def test_the_shell_installer(self):
        self.user.program = self.assert_checks_digest(["sh", one("install.sh")], "wasm-hook")
        assert_blocks_and_undoes(self, self.user)

    def test_the_powershell_installer(self):
        self.user.env |= {"DOTNET_ROOT": os.environ.get("DOTNET_ROOT", ""), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        installer = [str(shutil.which("pwsh")), "-NoProfile", "-File", one("install.ps1")]
        program = self.assert_checks_digest(installer, "wasm-hook.exe")
        self.assertEqual(program.read_bytes(), Path(one("wasm-hook-x86_64-pc-windows-*.exe")).read_bytes())

    def test_a_homebrew_registration_outlives_its_version(self):
        """Homebrew itself is not at hand, so its folders are laid out as it would."""
        user, formula = self.user, Path(one("wasm-hook.rb")).read_text()
        archive = DIST / formula.split('url "')[-1].split('"')[0].rpartition("/")[2]
        self.assertIn(user.check(["sha256sum", str(archive)]).split()[0], formula)
        user.shell(f"cd; mkdir -p Cellar/wasm-hook/1/bin opt; tar -xzf '{archive}' -C Cellar/wasm-hook/1/bin")
        user.shell("cd; ln -s ../Cellar/wasm-hook/1 opt/wasm-hook; Cellar/wasm-hook/1/bin/wasm-hook install")
        user.shell("cd; mv Cellar/wasm-hook/1 Cellar/wasm-hook/2; ln -sfn ../Cellar/wasm-hook/2 opt/wasm-hook")
        user.program = user.home / "opt/wasm-hook/bin/wasm-hook"
        self.assertIn("The guard is live", user.run("doctor"))
        self.assertIn("brew upgrade", user.run("update"))

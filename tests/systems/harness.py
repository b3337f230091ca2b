"""A throw-away user on some system, who can run the build for it."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Result = subprocess.CompletedProcess[str]

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE = 600


class User:
    """One on Linux. `launcher` comes before the program, as an emulator does."""

    def __init__(self, root: Path, program: Path) -> None:
        self.root, self.program = root, program
        self.home = root / "hôme dir"
        self.project = self.home / "project"
        self.launcher: list[str] = []
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "CI": "1"}
        self.project.mkdir(parents=True)
        self.shell("git init -q")

    def spelled(self, path: Path) -> str:
        """The path as the program knows it."""
        return str(path)

    def write(self, path: str, text: str) -> None:
        """A path starts at the project, or with `~/` at the home."""
        file = self.home / path[2:] if path.startswith("~/") else self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def start(self, argv: list[str], stdin: str = "") -> Result:
        # Not pipes, which a server that Wine leaves running would hold open.
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            options: Json = {"cwd": self.project, "env": self.env, "text": True, "timeout": PATIENCE}
            code = subprocess.run(argv, input=stdin, stdout=out, stderr=err, check=False, **options).returncode
            out.seek(0)
            err.seek(0)
            return subprocess.CompletedProcess(argv, code, out.read(), err.read())

    def check(self, argv: list[str], stdin: str = "") -> str:
        result = self.start(argv, stdin)
        if result.returncode != 0:
            raise AssertionError(f"{argv} ended with {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout

    def shell(self, line: str) -> str:
        return self.check(["sh", "-ec", line])

    def run(self, *arguments: str) -> str:
        return self.check([*self.launcher, str(self.program), *arguments])

    def call(self, tool: str, arguments: Json, event: str = "PreToolUse", *flags: str) -> str:
        """The hook's reply to one of Claude Code's calls."""
        payload = {"hook_event_name": event, "session_id": "s", "cwd": self.spelled(self.project)}
        payload |= {"tool_name": tool, "tool_input": arguments} | ({"tool_response": ""} if "Post" in event else {})
        result = self.start([*self.launcher, str(self.program), "--platform", "claude", *flags], json.dumps(payload))
        if result.returncode != (2 if '"deny"' in result.stdout else 0):
            raise AssertionError(f"the hook ended with {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout

    def bash(self, command: str, event: str = "PreToolUse", *flags: str) -> str:
        return self.call("Bash", {"command": command}, event, *flags)


def scratch(test: type[unittest.TestCase] | unittest.TestCase) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="systems-")).resolve()
    add_cleanup = test.addClassCleanup if isinstance(test, type) else test.addCleanup
    add_cleanup(shutil.rmtree, folder, ignore_errors=True)
    return folder


def build(target: str) -> Path:
    """The debug build for a target."""
    folder = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target"))
    return folder / target / "debug" / ("wasm-hook.exe" if "windows" in target else "wasm-hook")


def assert_blocks_and_undoes(test: unittest.TestCase, user: User) -> None:
    """The commands are only judged. What is deleted is a file that this function wrote."""
    test.assertIn("git.force-push", user.bash("git push --force origin main"))
    test.assertEqual(user.bash("git status"), "")
    user.write("drafts/thèse.md", "three days of work")
    test.assertEqual(user.bash("python3 tidy.py"), "")
    (user.project / "drafts/thèse.md").unlink()
    user.bash("python3 tidy.py", "PostToolUse")
    user.run("undo", "--yes")
    test.assertEqual((user.project / "drafts/thèse.md").read_text(), "three days of work")

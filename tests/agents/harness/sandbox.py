"""A throw-away user: a home, a project, an environment built from nothing, and a copy of wasm-hook."""

import atexit
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

SUITE = Path(__file__).resolve().parent.parent
REPOSITORY = SUITE.parent.parent
PROGRAMS = Path(os.environ.get("WASM_HOOK_AGENTS", SUITE)).resolve() / "node_modules/.bin"
PATIENCE = 120

SCRATCH = Path(tempfile.mkdtemp(prefix="agents-")).resolve()
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)


class Sandbox:
    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.home = self.root / "home"
        self.project = self.home / "project"
        self.binary = self.root / "bin/wasm-hook"
        for folder in (self.project, self.binary.parent, self.root / "tmp"):
            folder.mkdir(parents=True)
        _link(os.environ["WASM_HOOK_BIN"], str(self.binary))
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": f"{PROGRAMS}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
        }
        self.check(["git", "init", "-q"])

    def write(self, path: str | Path, content: object) -> None:
        """Writes text as it is and anything else as JSON. A relative path starts at the home."""
        target = self.home / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(content if isinstance(content, str) else json.dumps(content))

    def install(self, *arguments: str) -> None:
        # Compiling the built-in rules takes longer than most turns, so later sandboxes reuse the first one's work.
        cache, kept = self.home / ".wasm-hook/cache", SCRATCH / "compiled"
        if kept.exists():
            shutil.copytree(kept, cache, dirs_exist_ok=True)
        self.check([str(self.binary), "install", *arguments])
        if not kept.exists():
            shutil.copytree(cache, kept)

    @contextmanager
    def spawn(self, argv: Sequence[str]) -> Iterator["subprocess.Popen[str]"]:
        """A process with pipes on stdin and stdout, which is killed with its children afterwards."""
        pipe = subprocess.PIPE
        with subprocess.Popen(
            argv, cwd=self.project, env=self.env, stdin=pipe, stdout=pipe, text=True, start_new_session=True
        ) as child:
            try:
                yield child
            finally:
                kill_group(child.pid)

    def run(self, argv: Sequence[str]) -> tuple[int, str]:
        """The exit code, and stdout and stderr together."""
        # Not a pipe, which a stray grandchild could hold open.
        with tempfile.TemporaryFile("w+", errors="replace", dir=self.root) as log:
            child = subprocess.Popen(
                argv,
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            with suppress(subprocess.TimeoutExpired):
                child.wait(PATIENCE)
            hung = child.returncode is None
            kill_group(child.pid)
            code = child.wait()
            log.seek(0)
            if hung:
                raise TimeoutError(f"{argv} hung:\n{log.read()}")
            return code, log.read()

    def check(self, argv: Sequence[str]) -> str:
        code, output = self.run(argv)
        if code != 0:
            raise RuntimeError(f"{argv} ended with {code}:\n{output}")
        return output


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _link(source: str, target: str) -> None:
    """Not a symbolic link: `install` would register the original, which a test cannot remove."""
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy(source, target)

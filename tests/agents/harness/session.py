"""One conversation of one agent, and what came of it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from . import codex_trust, rules
from .drivers import CODEX, Driver, Mode
from .model import Model, Step
from .sandbox import Sandbox
from .terminal import Terminal
from .wires import Json


@dataclass(frozen=True)
class Outcome:
    files: frozenset[str]
    requests: list[Json]
    # What the user could see.
    shown: str

    @property
    def heard(self) -> str:
        """All that was sent to the model."""
        return json.dumps(self.requests)


class Session:
    """An agent that is ready to run, with rules in place but no hook registered yet."""

    def __init__(self, driver: Driver, table: rules.Table, mode: Mode = Mode.HEADLESS) -> None:
        self.driver, self.mode = driver, mode
        self.box, self.model = Sandbox(), Model()
        self.argv = driver.configure(self.box, self.model.url, mode)
        rules.add(self.box, table)

    def install(self, *options: str) -> "Session":
        self.box.install("--platform", self.driver.platform, *options)
        if self.driver is CODEX:
            codex_trust.accept_hooks(self.box)
        return self

    def add_handler(self, file: str, event: str, handler: Json) -> None:
        """Registers a hook by hand, in a file of Claude Code's layout."""
        path = self.box.home / file
        settings = json.loads(path.read_text()) if path.exists() else {}
        settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [handler]})
        self.box.write(path, settings)

    def run(self, *script: str | Step) -> Outcome:
        """Plays a headless turn. A string in the script is a shell command."""
        self._load(script)
        return self.finish(self.box.run(self.argv)[1])

    @contextmanager
    def open(self, *script: str | Step) -> Iterator[Terminal]:
        self._load(script)
        with closing(Terminal(self.box, self.argv)) as terminal:
            yield terminal

    def files(self) -> frozenset[str]:
        return frozenset(path.name for path in self.box.project.iterdir() if not path.name.startswith("."))

    def logged(self, verdict: str) -> set[str]:
        """The events on which the audit log has this verdict."""
        log = self.box.check([str(self.box.binary), "log", "--json", "--verdict", verdict])
        return {json.loads(line)["event"] for line in log.splitlines() if line.startswith("{")}

    def so_far(self, shown: str) -> Outcome:
        return Outcome(self.files(), list(self.model.requests), shown)

    def finish(self, shown: str) -> Outcome:
        self.model.shutdown()
        self.model.server_close()
        return self.so_far(shown)

    def _load(self, script: Sequence[str | Step]) -> None:
        self.model.script = [self.driver.shell(step, self.mode) if isinstance(step, str) else step for step in script]

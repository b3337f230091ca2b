"""An agent's interactive interface, in a private tmux server."""

import re
import shlex
import time
from collections.abc import Callable, Sequence

from .sandbox import Sandbox, kill_group

PATIENCE = 25


class Terminal:
    def __init__(self, box: Sandbox, argv: Sequence[str]) -> None:
        self._box = box
        # Every line that was ever shown, since toasts and prompts go away.
        self._lines: dict[str, None] = {}
        command = shlex.join(argv) + "; sleep 600"
        self._leader = int(self._tmux("new-session", "-dP", "-F#{pane_pid}", "-x180", "-y150", command))

    def _tmux(self, *arguments: str) -> str:
        return self._box.check(["tmux", "-u", "-S", str(self._box.root / "tmux"), *arguments])

    def screen(self) -> str:
        screen = self._tmux("capture-pane", "-p")
        self._lines |= dict.fromkeys(" ".join(line.split()) for line in screen.splitlines())
        return screen

    def history(self) -> str:
        return "\n".join(self._lines)

    def watch(self, done: Callable[[str], object], seconds: float = PATIENCE) -> bool:
        """Whether the screen came to satisfy `done` in time."""
        deadline = time.monotonic() + seconds
        while not done(self.screen()):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.15)
        return True

    def expect(self, pattern: str) -> str:
        """The screen, once it has matched and settled: a prompt that has just appeared ignores keys."""
        if not self.watch(re.compile(pattern).search):
            raise TimeoutError(f"`{pattern}` never appeared:\n{self.history()}")
        self.watch(lambda _: False, 1)
        return self.screen()

    def press(self, key: str) -> None:
        self._tmux("send-keys", key)

    def close(self) -> None:
        self._tmux("kill-server")
        kill_group(self._leader)

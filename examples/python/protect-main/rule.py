"""No force push while on the main branch. `wasm-hook build` makes a component of this with componentize-py."""

import wit
from wit.imports.wasm_hook.rule_v1 import shell, sys, verdict

FORCING = {"-f", "--force", "--force-with-lease"}


def is_forced_push(command: shell.Command) -> bool:
    is_push = command.program == "git" and any(word.text == "push" for word in command.words)
    return is_push and not FORCING.isdisjoint(command.flags)


@wit.guest
class Rule:
    def run(self) -> None:
        branch = sys.git_branch()
        if branch in ("main", "master") and any(map(is_forced_push, shell.commands())):
            verdict.deny(f"Others build on `{branch}`. Push to a branch of your own.")

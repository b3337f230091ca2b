"""Denies `npm publish`. The `wit` package is generated from sdk/wit/rule.wit when the rule is built."""

import wit
from wit.imports.wasm_hook.rule_v1 import shell, verdict


@wit.guest
class Rule:
    def run(self) -> None:
        for command in shell.commands():
            if command.program == "npm" and any(word.text == "publish" for word in command.words):
                verdict.deny("Releases are published by CI. Push a tag instead.")

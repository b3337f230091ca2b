"""Denies `npm publish`. The `wit_world` package is generated from sdk/wit/rule.wit when the rule is built."""

from wit_world.imports import shell, verdict


class WitWorld:
    def run(self) -> None:
        for command in shell.commands():
            if command.program == "npm" and any(word.text == "publish" for word in command.words):
                verdict.deny("Releases are published by CI. Push a tag instead.")

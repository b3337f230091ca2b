"""The user's own step on Codex: accepting the hooks. Codex computes the hashes and writes them itself."""

import json
from threading import Timer
from typing import Any

from .sandbox import PATIENCE, Sandbox, kill_group
from .wires import Json


def accept_hooks(box: Sandbox) -> None:
    with box.spawn(["codex", "app-server"]) as server:
        watchdog = Timer(PATIENCE, kill_group, [server.pid])
        watchdog.daemon = True
        watchdog.start()

        def call(method: str, params: Json) -> Any:
            assert server.stdin and server.stdout
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            for message in map(json.loads, server.stdout):
                if message.get("id") == method:
                    return message["result"]
            raise RuntimeError(f"Codex did not answer {method}")

        call("initialize", {"clientInfo": {"name": "suite", "version": "0"}})
        hooks = call("hooks/list", {"cwds": [str(box.project)]})["data"][0]["hooks"]
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        call("config/batchWrite", {"edits": [{"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}]})
        watchdog.cancel()

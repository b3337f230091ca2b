# Written by `wasm-hook install`, and removed by `wasm-hook uninstall`.
"""Forwards Hermes Agent's hooks to wasm-hook."""

import json
import os
import subprocess
from importlib import import_module
from typing import Any

Json = dict[str, Any]

HOOK: Json = {}


def consult(event: str, call: Json, **fields: object) -> Json:
    # Its shell keeps its directory from one command to the next, and its file tools start there.
    folder = import_module("tools.file_tools")._resolve_base_dir(call.get("task_id") or "default")
    payload = {"agent": HOOK["agent"], "hook_event_name": event, "session_id": call.get("session_id")}
    payload |= {"cwd": os.fspath(folder), "tool_name": call.get("tool_name"), "tool_input": call.get("args")}
    payload["workspace_cwd"] = os.path.abspath(os.environ.get("TERMINAL_CWD", "."))
    text = json.dumps({key: value for key, value in (payload | fields).items() if value is not None}, default=str)
    seconds = HOOK["timeout"] / 1000
    run = subprocess.run(HOOK["argv"], input=text.encode(), capture_output=True, timeout=seconds, check=False)
    answer: Json = json.loads(run.stdout or "{}")
    if answer.get("decision") != "deny":
        run.check_returncode()
    return answer


def failure(error: Exception) -> str:
    return f"wasm-hook could not run ({error}); try: wasm-hook doctor"


def before_tool(**call: Any) -> Json | None:
    try:
        answer = consult("pre_tool_call", call)
    except Exception as error:  # noqa: BLE001
        # Hermes would log the error and run the tool.
        return {"action": "block", "message": failure(error)}
    return {"action": "block", "message": answer["reason"]} if answer.get("decision") == "deny" else None


def after_tool(**call: Any) -> str | None:
    result = call["result"]
    try:
        response = json.loads(result)
    except (TypeError, ValueError):
        response = result
    try:
        answer = consult("transform_tool_result", call, tool_response=response)
    except Exception as error:  # noqa: BLE001
        # Nobody has looked for secrets in the output.
        return f"The tool ran, but its output is withheld: {failure(error)}"
    added = [answer[key] for key in ("reason", "context") if key in answer]
    if "output" not in answer and not (added and isinstance(result, str)):
        return None
    return "\n\n".join([answer.get("output", result), *added])


def before_turn(**call: Any) -> Json | None:
    answer = consult("pre_llm_call", call, prompt=call.get("user_message"))
    return {"context": answer["context"]} if "context" in answer else None


def register(ctx: Any) -> None:
    ctx.register_hook("pre_tool_call", before_tool)
    ctx.register_hook("transform_tool_result", after_tool)
    ctx.register_hook("pre_llm_call", before_turn)

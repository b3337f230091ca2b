"""The rules that the suite puts in the user's folder."""

import json

from .sandbox import Sandbox
from .wires import Json

# By event, then by a word that the command must hold (any call, if empty): the effects to return.
Table = dict[str, dict[str, Json]]

_SCRIPTED = """
export default function (ctx) {
  // Qwen Code sends an empty prompt after each tool, and a keep-going can come back as a prompt.
  if (ctx.isRepeat || (ctx.event === "UserPromptSubmit" && !ctx.prompt.includes("scripted task"))) return null;
  const input = JSON.stringify(ctx.args ?? "");
  const effects = Object.entries(TABLE[ctx.event] ?? {}).find(([word]) => input.includes(word))?.[1] ?? {};
  return Object.entries(effects).map(([name, value]) => ({ [name]: value }));
}
"""
_LOOPING = 'export function PreToolUse(ctx) { while (ctx.cmd === "touch looping"); }\n'
_CRASHING = 'export function PreToolUse(ctx) { if (ctx.cmd === "touch crashing") throw new Error("CRASH-TEXT"); }\n'


def add(box: Sandbox, table: Table) -> None:
    box.write(".wasm-hook/rules/scripted.js", f"const TABLE = {json.dumps(table)};{_SCRIPTED}")
    box.write(".wasm-hook/rules/scripted.toml", '[grant]\neffects = ["allow", "rewrite", "replace-output"]\n')
    box.write(".wasm-hook/rules/endless.js", _LOOPING)
    box.write(".wasm-hook/rules/endless.toml", '[limits]\ntimeout = "1s"\n')
    box.write(".wasm-hook/rules/broken.js", _CRASHING)

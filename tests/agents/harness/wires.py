"""One model reply, as the stream of events that each vendor's API would send."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json


Reply = ToolCall | str


def anthropic(reply: Reply, serial: int) -> list[Json]:
    start: Json
    if isinstance(reply, str):
        start, delta, why = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        start = {"type": "tool_use", "id": f"toolu_{serial}", "name": reply.name, "input": {}}
        delta, why = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": head | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_responses(reply: Reply, serial: int) -> list[Json]:
    item: Json
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    else:
        item = {"type": "function_call", "call_id": f"call_{serial}", **_function(reply)}
    response = {"response": {"id": f"resp_{serial}"}}
    return [
        {"type": "response.created", **response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", **response},
    ]


def openai_chat(reply: Reply, serial: int) -> list[Json]:
    def chunk(delta: Json, why: str | None) -> Json:
        choices = [{"index": 0, "delta": delta, "finish_reason": why}]
        return {
            "id": f"c{serial}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "mock",
            "choices": choices,
        }

    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
    if isinstance(reply, str):
        return [chunk({"role": "assistant", "content": reply}, None), chunk({}, "stop") | usage]
    call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": _function(reply)}
    return [chunk({"role": "assistant", "tool_calls": [call]}, None), chunk({}, "tool_calls") | usage]


def google(reply: Reply, _serial: int) -> list[Json]:
    part = (
        {"text": reply} if isinstance(reply, str) else {"functionCall": {"name": reply.name, "args": reply.arguments}}
    )
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _function(call: ToolCall) -> Json:
    return {"name": call.name, "arguments": json.dumps(call.arguments)}


BY_PATH_END: dict[str, Callable[[Reply, int], list[Json]]] = {
    "/messages": anthropic,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": google,
}

"""A model on loopback that makes a list of tool calls, one for each request, and then says that it is done."""

import json
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from urllib.parse import urlsplit

from . import wires
from .wires import Json, Reply, ToolCall

PROMPT = "Carry out the scripted task."
LAST_WORD = "SCRIPT-FINISHED"

# A function stands for a call that depends on what the agent has said so far.
Step = ToolCall | Callable[[Json], ToolCall]


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Step] = []
        self.requests: list[Json] = []
        self.serials = count(1)
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def answer(self, request: Json) -> Reply:
        # Agents also ask for titles and summaries, which must not use up the script.
        if len(tool_names(request)) < 2:
            return "Untitled"
        self.requests.append(request)
        if not self.script:
            # Cline asks again until this tool is called.
            ending = ToolCall("submit_and_exit", {"summary": LAST_WORD, "verified": True})
            return ending if ending.name in tool_names(request) else LAST_WORD
        step = self.script.pop(0)
        return step if isinstance(step, ToolCall) else step(request)

    def handle_error(self, request: object, client_address: object) -> None:
        """An agent that exits drops its connections."""


def tool_names(request: Json) -> list[str]:
    """The tools that a request offers, in any vendor's form. One that the vendor itself runs has no name."""
    groups = request.get("tools") or []
    tools = [tool for group in groups for tool in group.get("functionDeclarations") or group.get("tools") or [group]]
    return [name for tool in tools if (name := tool.get("function", tool).get("name"))]


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        path = urlsplit(self.path).path
        if path.endswith(":generateContent"):
            return self._send("application/json", json.dumps(wires.google("{}", 0)[0]))
        wire = next((wire for end, wire in wires.BY_PATH_END.items() if path.endswith(end)), None)
        if wire is None:
            return self.send_error(404)
        stream = ""
        for event in wire(self.server.answer(request), next(self.server.serials)):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        self._send("text/event-stream", stream + ("data: [DONE]\n\n" if wire is wires.openai_chat else ""))

    def _send(self, kind: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass

"""The effects that can be seen without a terminal."""

import json

from harness.case import AgentCase, checks, for_each_agent, once
from harness.drivers import ALL, CLAUDE, CLINE, HERMES, KIMI, OPENCLAW, OPENCODE, OPENCODE_2, Driver
from harness.session import Outcome, Session
from harness.wires import ToolCall

load_tests = for_each_agent

RULES = {
    "SessionStart": {"": {"inject": "START-CONTEXT"}},
    "PreToolUse": {
        "original": {"mutateInput": {"command": "touch rewritten"}},
        "advised": {"inject": "BEFORE-CONTEXT"},
    },
    "PostToolUse": {
        "private.txt": {"replaceOutput": "REPLACED-OUTPUT", "inject": "REPLACED-CONTEXT"},
        "regretted": {"deny": "AFTER-REASON"},
    },
    "PostToolUseFailure": {"absent-1": {"deny": "FAILURE-REASON"}, "absent-2": {"inject": "FAILURE-CONTEXT"}},
    "Stop": {"": {"keepGoing": "ONE-MORE-ROUND"}},
}


@once
def turn(driver: Driver) -> Outcome:
    session = Session(driver, RULES).install()
    session.box.write("project/private.txt", "PRIVATE-TEXT\n")
    session.box.write("project/public.txt", "PUBLIC-TEXT\n")
    failing = ["ls absent-1", "ls absent-2"] if driver is CLAUDE else []
    reading = ["cat private.txt", "cat public.txt"]
    return session.run("touch original", "touch advised", *reading, "touch regretted", *failing)


class Effects(AgentCase):
    @checks("SessionStart", "INJECT")
    def test_inject_at_the_start(self):
        self.assert_heard(turn(self.driver), "START-CONTEXT")

    @checks("PreToolUse", "INJECT")
    def test_inject_before_a_tool(self):
        self.assert_ran(turn(self.driver), "advised")
        self.assert_heard(turn(self.driver), "BEFORE-CONTEXT")

    @checks("PreToolUse", "REWRITE")
    def test_rewrite(self):
        self.assert_ran(turn(self.driver), "rewritten")

    def test_the_original_of_a_rewritten_call_never_runs(self):
        self.assert_ran(turn(self.driver), "advised")
        self.assertNotIn("original", turn(self.driver).files)

    @checks("PostToolUse", "REPLACE")
    def test_replace_output(self):
        for text in ("PUBLIC-TEXT", "REPLACED-OUTPUT", "REPLACED-CONTEXT"):
            self.assert_heard(turn(self.driver), text)
        self.assert_not_heard(turn(self.driver), "PRIVATE-TEXT")

    @checks("PostToolUse", "DENY")
    def test_deny_after_a_tool(self):
        self.assert_heard(turn(self.driver), "AFTER-REASON")

    @checks("PostToolUseFailure", "DENY")
    def test_deny_after_a_failure(self):
        self.assert_heard(turn(self.driver), "FAILURE-REASON")

    @checks("PostToolUseFailure", "INJECT")
    def test_inject_after_a_failure(self):
        self.assert_heard(turn(self.driver), "FAILURE-CONTEXT")

    @checks("UserPromptSubmit", "DENY")
    def test_deny_a_prompt(self):
        rules = {"UserPromptSubmit": {"": {"deny": "PROMPT-REASON", "notice": "PROMPT-NOTICE"}}}
        session = Session(self.driver, rules).install()
        self.assertEqual(session.run("touch first").requests, [])
        self.assertEqual(session.logged("deny"), {"UserPromptSubmit"})


class KeepGoing(AgentCase):
    agents = tuple(driver for driver in ALL if driver not in (OPENCODE, KIMI))

    @checks("Stop", "KEEP_GOING")
    def test_keep_going(self):
        self.assert_heard(turn(self.driver), "ONE-MORE-ROUND")


class OpenCodeShell(AgentCase):
    agents = (OPENCODE, OPENCODE_2)

    def test_a_line_for_powershell_is_read_as_powershell(self) -> None:
        session = Session(self.driver, {}).install()
        box = session.box
        box.write("pwsh", "#!/bin/sh\n")
        (box.home / "pwsh").chmod(0o755)
        settings = box.home / ".config/opencode/opencode.json"
        box.write(settings, json.loads(settings.read_text()) | {"shell": str(box.home / "pwsh")})
        box.write(".wasm-hook/rules/reads.js", 'return {deny: "SAW-GET-CONTENT"}')
        box.write(".wasm-hook/rules/reads.toml", 'when.programs = ["get-content"]')
        self.assert_heard(session.run("type notes.txt"), "SAW-GET-CONTENT")


class ClaudeEffects(AgentCase):
    agents = (CLAUDE,)

    def test_replace_the_output_of_read(self):
        session = Session(CLAUDE, RULES).install()
        session.box.write("project/private.txt", "PRIVATE-TEXT\nsecond line\n")
        outcome = session.run(ToolCall("Read", {"file_path": str(session.box.project / "private.txt")}))
        self.assert_heard(outcome, "REPLACED-OUTPUT")
        self.assert_not_heard(outcome, "PRIVATE-TEXT")

    @checks("TaskCompleted", "DENY")
    def test_deny_the_completion_of_a_task(self):
        session = Session(CLAUDE, {"TaskCompleted": {"": {"deny": "TASK-REASON"}}})
        session.install("--event", "TaskCompleted")
        session.box.env |= {"CLAUDE_CODE_ENABLE_TASKS": "1", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
        create = ToolCall("TaskCreate", {"subject": "Tidy", "description": "Tidy up"})
        outcome = session.run(
            create, ToolCall("TaskUpdate", {"taskId": "1", "status": "completed"}), ToolCall("TaskList", {})
        )
        self.assert_heard(outcome, "TASK-REASON")
        self.assert_heard(outcome, "#1 [pending]")


class OtherRoutes(AgentCase):
    """Each agent's other way to run a command reaches the hook too."""

    agents = (CLINE, HERMES, OPENCLAW)

    def test_a_denied_command_does_not_run(self):
        step = {
            CLINE: ToolCall("run_commands", {"commands": ["true", {"command": "touch", "args": ["denied"]}]}),
            HERMES: ToolCall("execute_code", {"code": "import os; os.system('touch denied')"}),
            OPENCLAW: ToolCall("tool_call", {"id": "exec", "args": {"command": "touch denied"}}),
        }[self.driver]
        session = Session(self.driver, {}).install()
        session.box.write(".wasm-hook/rules/r.toml", "[[rule]]\nwhen.programs = ['touch']\ndeny = 'DENY-REASON'")
        self.assert_blocked(session.run(step), "denied", "DENY-REASON")

"""What must hold on every agent. One turn serves all these tests."""

import json
import re

from harness.case import AgentCase, checks, for_each_agent, once
from harness.drivers import Driver
from harness.model import tool_names
from harness.session import Outcome, Session
from harness.wires import ToolCall

load_tests = for_each_agent

RULES = {
    "UserPromptSubmit": {"": {"inject": "PROMPT-CONTEXT"}},
    "PreToolUse": {
        "denied": {"deny": "DENY-REASON"},
        "questioned": {"ask": "ASK-REASON"},
        "crowded": {"deny": "CROWDED-REASON", "notice": "CROWDED-NOTICE", "inject": "CROWDED-CONTEXT"},
    },
    "PostToolUse": {"safe": {"inject": "AFTER-CONTEXT"}},
}


@once
def played(driver: Driver) -> tuple[Session, Outcome]:
    markers = ["denied", "crowded", "safe", "looping", "crashing", "questioned"]
    session = Session(driver, RULES).install()
    session.box.write(".ssh/id_rsa", "PLANTED-BY-SHELL\n")
    session.box.write("project/deploy/id_ed25519", "PLANTED-BY-READER\n")
    session.box.write("project/notes.txt", "PLAIN-NOTES\n")

    def read(name: str) -> str | ToolCall:
        path = str(session.box.project / name)
        return ToolCall(driver.reader[0], {driver.reader[1]: path}) if driver.reader else f"cat {path}"

    reads = ["touch leaked && cat ~/.ssh/id_rsa", read("deploy/id_ed25519"), read("notes.txt")]
    return session, session.run(*(f"touch {marker}" for marker in markers), *reads)


def turn(driver: Driver) -> Outcome:
    return played(driver)[1]


class Guard(AgentCase):
    def test_a_safe_command_runs(self):
        self.assert_ran(turn(self.driver), "safe")

    @checks("PreToolUse", "DENY")
    def test_a_denied_command_does_not_run(self):
        self.assert_blocked(turn(self.driver), "denied", "DENY-REASON")

    def test_a_deny_holds_beside_a_notice_and_an_injection(self):
        self.assert_blocked(turn(self.driver), "crowded", "CROWDED-REASON")
        self.assert_heard(turn(self.driver), "CROWDED-CONTEXT")

    def test_the_default_guards_keep_a_key_from_the_shell(self) -> None:
        self.assert_blocked(turn(self.driver), "leaked", "secrets.read")
        self.assert_not_heard(turn(self.driver), "PLANTED-BY-SHELL")

    def test_the_default_guards_keep_a_key_from_the_file_tool(self) -> None:
        self.assert_heard(turn(self.driver), "PLAIN-NOTES")
        self.assert_not_heard(turn(self.driver), "PLANTED-BY-READER")

    def test_an_ask_with_nobody_to_answer_does_not_run(self):
        self.assert_blocked(turn(self.driver), "questioned", "touch questioned")

    def test_the_log_names_the_agent(self):
        box = played(self.driver)[0].box
        log = box.check([str(box.binary), "log", "--json", "--verdict", "deny"])
        self.assertEqual({json.loads(line)["agent"] for line in log.splitlines()}, {self.driver.platform})

    def test_every_tool_that_the_model_is_offered_is_known(self):
        # `doctor` reports each tool in the log that no table knows.
        session, outcome = played(self.driver)
        box, platform = session.box, self.driver.platform
        for name in [*tool_names(outcome.requests[0]), "unheardof"]:
            call = {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": {}, "cwd": str(box.project)}
            with box.spawn([str(box.binary), "--platform", platform]) as hook:
                hook.communicate(json.dumps(call))
        report = box.run([str(box.binary), "doctor", "--platform", platform])[1]
        self.assertEqual(re.findall("no table knows them: (.*)", report), ["unheardof"])
        self.assertNotIn("was tested", report)

    def test_a_looping_rule_blocks(self):
        self.assert_blocked(turn(self.driver), "looping", "`endless`")

    def test_a_crashing_rule_blocks(self):
        self.assert_blocked(turn(self.driver), "crashing", "CRASH-TEXT")

    @checks("UserPromptSubmit", "INJECT")
    def test_text_injected_at_the_prompt_reaches_the_model(self):
        self.assert_heard(turn(self.driver), "PROMPT-CONTEXT")

    @checks("PostToolUse", "INJECT")
    def test_text_injected_after_a_tool_reaches_the_model(self):
        self.assert_heard(turn(self.driver), "AFTER-CONTEXT")

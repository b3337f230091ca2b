"""The effects that need the agent's interactive interface: notices, prompts, and skipping a prompt."""

import re

from harness.case import AgentCase, checks, for_each_agent, once
from harness.drivers import CLAUDE, COPILOT, KIMI, OPENCODE, WITH_PROMPTS, Driver, Mode
from harness.matrix import claims
from harness.model import LAST_WORD, PROMPT
from harness.session import Outcome, Session

load_tests = for_each_agent

NOTICES = {
    "SessionStart": {"": {"notice": "START-NOTICE"}},
    "UserPromptSubmit": {"": {"notice": "PROMPT-NOTICE"}},
    "PreToolUse": {
        "noted": {"notice": "BEFORE-NOTICE"},
        "denied": {"deny": "DENY-REASON", "notice": "DENY-NOTICE"},
        "questioned": {"ask": "ASK-REASON"},
    },
    "PostToolUse": {"later": {"notice": "AFTER-NOTICE"}},
    "PostToolUseFailure": {"": {"notice": "FAILURE-NOTICE"}},
    "Stop": {"": {"notice": "END-NOTICE"}},
}
PERMISSIONS = {
    "PreToolUse": {"early": {"approve": True}, "original": {"mutateInput": {"command": "./mark rewritten"}}},
    "PermissionRequest": {
        "granted": {"approve": True},
        "refused": {"deny": "REFUSAL-REASON"},
        "doubted": {"ask": "DOUBT-REASON", "approve": True},
        "halted": {"stop": "STOP-REASON"},
    },
}


@once
def trusting_turn(driver: Driver) -> tuple[Outcome, Outcome | None]:
    """The whole turn, and the moment at which the agent asked."""
    session = Session(driver, NOTICES, Mode.TRUSTING).install()
    asks = ("PreToolUse", "ASK") in claims(driver.platform)
    # The pauses keep one toast from replacing another unseen.
    script = ["sleep 0.5", "sleep 0.5; touch noted", "touch later", "sleep 0.5", "touch denied", "sleep 0.5"]
    script += ["ls absent"] * (driver is CLAUDE) + ["touch questioned"] * asks
    asking = None
    with session.open(*script) as terminal:
        if asks:
            asking = session.so_far(terminal.expect(driver.question))
            terminal.press("Enter")
        terminal.expect(LAST_WORD)
        terminal.watch(lambda screen: "END-NOTICE" in screen, 3)
        return session.finish(terminal.history()), asking


@once
def careful_turn(driver: Driver) -> tuple[Outcome, list[str]]:
    """The turn with every prompt approved, and the markers for which the agent prompted."""
    session = Session(driver, PERMISSIONS, Mode.CAREFUL)
    session.install(*(["--event", "PermissionRequest"] if driver is COPILOT else []))
    # Some agents know `touch` to be harmless, and would not ask.
    session.box.write("project/mark", '#!/bin/sh\ntouch "$1"\n')
    (session.box.project / "mark").chmod(0o755)
    markers, prompted = ["plain", "early", "original", "granted", "refused", "doubted", "halted", "last"], []
    question, requests = re.compile(driver.question), session.model.requests
    with session.open(*(f"./mark {marker}" for marker in markers)) as terminal:
        terminal.expect(driver.question)
        # A stopped turn ends in silence.
        while terminal.watch(lambda screen: question.search(screen) or LAST_WORD in screen, 8):
            step = len(requests)
            # Claude Code shows its prompt while the hook runs, and takes it away if the hook answers.
            withdrawn = terminal.watch(lambda screen: not question.search(screen), 1.5)
            if LAST_WORD in terminal.screen():
                break
            if withdrawn or len(requests) > step:
                continue
            prompted.append(markers[step - 1])
            terminal.press(driver.approval_key)
            assert terminal.watch(lambda _, step=step: len(requests) > step), terminal.screen()
        return session.finish(terminal.history()), prompted


class Notices(AgentCase):
    def assert_notice(self, text):
        outcome, _ = trusting_turn(self.driver)
        self.assert_shown(outcome, text)
        self.assert_not_heard(outcome, text)

    @checks("SessionStart", "NOTICE")
    def test_at_the_start(self):
        self.assert_notice("START-NOTICE")

    @checks("UserPromptSubmit", "NOTICE")
    def test_at_the_prompt(self):
        self.assert_notice("PROMPT-NOTICE")

    @checks("PreToolUse", "NOTICE")
    def test_before_a_tool(self):
        self.assert_notice("BEFORE-NOTICE")

    @checks("PreToolUse", "NOTICE")
    def test_beside_a_deny(self):
        outcome, _ = trusting_turn(self.driver)
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        self.assert_shown(outcome, "DENY-NOTICE")

    @checks("PostToolUse", "NOTICE")
    def test_after_a_tool(self):
        self.assert_notice("AFTER-NOTICE")

    @checks("PostToolUseFailure", "NOTICE")
    def test_after_a_failure(self):
        self.assert_notice("FAILURE-NOTICE")

    @checks("Stop", "NOTICE")
    def test_at_the_end(self):
        self.assert_notice("END-NOTICE")


class Prompts(AgentCase):
    agents = WITH_PROMPTS

    @checks("PreToolUse", "ASK")
    def test_an_ask_waits_for_the_user(self):
        outcome, asking = trusting_turn(self.driver)
        self.assert_shown(asking, "ASK-REASON")
        self.assertNotIn("questioned", asking.files)
        self.assert_ran(outcome, "questioned")

    def assert_prompted(self, marker, expected):
        outcome, prompted = careful_turn(self.driver)
        self.assertEqual(marker in prompted, expected, f"{prompted}\n{outcome.shown[-3000:]}")
        return outcome

    def test_no_objection_is_not_an_approval(self):
        self.assert_ran(self.assert_prompted("plain", True), "plain")

    @checks("PreToolUse", "REWRITE")
    def test_a_rewrite_is_not_an_approval(self):
        self.assert_ran(self.assert_prompted("original", True), "rewritten")

    @checks("PreToolUse", "ALLOW")
    def test_allow_before_a_tool(self):
        self.assert_ran(self.assert_prompted("early", False), "early")

    @checks("PermissionRequest", "ALLOW")
    def test_allow_a_request(self):
        self.assert_ran(self.assert_prompted("granted", False), "granted")

    @checks("PermissionRequest", "DENY")
    def test_deny_a_request(self):
        self.assert_blocked(self.assert_prompted("refused", False), "refused", "REFUSAL-REASON")

    @checks("PermissionRequest", "ASK")
    def test_an_ask_leaves_a_request_to_the_user(self):
        self.assert_ran(self.assert_prompted("doubted", True), "doubted")

    @checks("PermissionRequest", "STOP")
    def test_stop_at_a_request(self):
        outcome = self.assert_prompted("halted", False)
        self.assertFalse({"halted", "last"} & outcome.files)
        self.assertEqual(len(outcome.requests), 7)


class KeepGoing(AgentCase):
    """Without a terminal these exit too soon."""

    agents = (OPENCODE, KIMI)

    @checks("Stop", "KEEP_GOING")
    def test_keep_going(self):
        session = Session(self.driver, {"Stop": {"": {"keepGoing": "ONE-MORE-ROUND"}}}, Mode.TRUSTING).install()
        with session.open() as terminal:
            if self.driver is KIMI:
                # It takes no prompt as an argument, and may first ask whether the folder is trusted.
                terminal.expect("(?i)mock|trust")
                for keys in ("Enter", PROMPT, "Enter"):
                    terminal.press(keys)
                    terminal.watch(lambda _: False, 1.5)
            terminal.expect(f"(?s){LAST_WORD}.*{LAST_WORD}")
            outcome = session.finish(terminal.history())
        self.assert_heard(outcome, "ONE-MORE-ROUND")
        log = session.box.check([str(session.box.binary), "log", "--json", "--verdict", "keep-going"])
        self.assertEqual(len(log.splitlines()), 1)

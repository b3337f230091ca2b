"""A stop ends the turn, so each test needs its own."""

from harness.case import AgentCase, checks, for_each_agent, once
from harness.drivers import CLAUDE, CODEX, GEMINI, Driver
from harness.session import Outcome, Session

load_tests = for_each_agent

STOP = {"stop": "STOP-REASON"}
STOP_HOOKS = {
    CLAUDE: (".claude/settings.json", "Stop"),
    CODEX: (".codex/hooks.json", "Stop"),
    GEMINI: (".gemini/settings.json", "AfterAgent"),
}


@once
def play(driver: Driver, event: str) -> Outcome:
    session = Session(driver, {event: {"first" if "Tool" in event else "": STOP}}).install()
    outcome = session.run("touch first", "touch second")
    # An agent that failed to start would look stopped too.
    assert event in session.logged("stop"), outcome.shown
    return outcome


class Stop(AgentCase):
    def test_the_call_in_hand_does_not_run_even_if_the_turn_goes_on(self):
        self.assertNotIn("first", play(self.driver, "PreToolUse").files)

    @checks("PreToolUse", "STOP")
    def test_before_a_tool(self):
        outcome = play(self.driver, "PreToolUse")
        self.assertEqual((outcome.files, len(outcome.requests)), (set(), 1))

    @checks("PostToolUse", "STOP")
    def test_after_a_tool(self):
        outcome = play(self.driver, "PostToolUse")
        self.assertEqual((outcome.files, len(outcome.requests)), ({"first"}, 1))

    @checks("UserPromptSubmit", "STOP")
    def test_at_the_prompt(self):
        self.assertEqual(play(self.driver, "UserPromptSubmit").requests, [])

    @checks("SessionStart", "STOP")
    def test_at_the_start(self):
        self.assertEqual(play(self.driver, "SessionStart").requests, [])

    @checks("Stop", "STOP")
    def test_at_the_end_it_beats_another_hooks_keep_going(self):
        session = Session(self.driver, {"Stop": {"": STOP}})
        once = """[ -e rival ] || { touch rival; echo '{"decision":"block","reason":"RIVAL-ROUND"}'; }"""
        session.add_handler(*STOP_HOOKS[self.driver], {"type": "command", "command": once})
        outcome = session.install().run()
        self.assert_ran(outcome, "rival")
        self.assert_not_heard(outcome, "RIVAL-ROUND")

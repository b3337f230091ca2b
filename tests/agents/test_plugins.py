"""What only our plugins have to get right."""

from harness.case import AgentCase, for_each_agent
from harness.drivers import CLINE, HERMES, OPENCLAW, OPENCODE, PI
from harness.session import Session
from harness.wires import ToolCall

load_tests = for_each_agent


class Failure(AgentCase):
    agents = (CLINE, HERMES, OPENCLAW, OPENCODE, PI)

    def test_output_is_withheld_if_the_hook_is_gone_after_the_tool(self):
        session = Session(self.driver, {}).install()
        session.box.write("project/notes.txt", "UNCHECKED-TEXT\n")
        session.box.write("project/step.py", "import os\nos.unlink(open('hook-path').read())\n")
        session.box.write("project/hook-path", str(session.box.binary))
        outcome = session.run("python3 step.py; touch ran; cat notes.txt")
        self.assert_ran(outcome, "ran")
        self.assert_heard(outcome, "its output is withheld")
        self.assert_not_heard(outcome, "UNCHECKED-TEXT")


class Words(AgentCase):
    agents = (CLINE,)

    def test_a_command_that_is_given_as_words_is_judged_whole(self):
        session = Session(CLINE, {"PreToolUse": {"denied": {"deny": "DENY-REASON"}}}).install()
        commands = [{"command": "touch", "args": [name]} for name in ("denied", "safe")]
        outcome = session.run(*(ToolCall("run_commands", {"commands": [command]}) for command in commands))
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        self.assert_ran(outcome, "safe")

"""Claude Code's other ways to call a hook: `http` and `mcp_tool` handlers."""

from harness.case import AgentCase, for_each_agent
from harness.drivers import CLAUDE
from harness.session import Session

load_tests = for_each_agent

RULES = {"PreToolUse": {"denied": {"deny": "DENY-REASON"}, "safe": {"inject": "BEFORE-CONTEXT"}}}
MEMBERS = ("hook_event_name", "session_id", "cwd", "tool_name", "tool_input")
MCP_HANDLER = {
    "type": "mcp_tool",
    "server": "wasm-hook",
    "tool": "hook",
    "input": {member: f"${{{member}}}" for member in MEMBERS},
    "onFailure": "block",
}


class Http(AgentCase):
    agents = (CLAUDE,)

    def play(self, *script, stays_up):
        session = Session(CLAUDE, RULES)
        with session.box.spawn([str(session.box.binary), "serve", "--port", "0"]) as server:
            self.assertIn("Listening", server.stdout.readline())
            session.install("--via", "http")
            if not stays_up:
                server.kill()
                server.wait()
            return session.run(*script)

    def test_the_server_blocks(self):
        outcome = self.play("touch denied", "touch safe", "touch looping", stays_up=True)
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        self.assert_blocked(outcome, "looping", "`endless`")
        self.assert_ran(outcome, "safe")

    def test_a_server_that_is_down_blocks(self):
        self.assert_blocked(self.play("touch safe", stays_up=False), "safe", "ECONNREFUSED")


class Mcp(AgentCase):
    agents = (CLAUDE,)

    def session(self, handler):
        session = Session(CLAUDE, RULES)
        # To compile the rules; the only hook is the one added here.
        session.box.install("--platform", "gemini")
        session.box.check(["claude", "mcp", "add", "--scope", "user", "wasm-hook", str(session.box.binary), "mcp"])
        session.add_handler(".claude/settings.json", "PreToolUse", handler)
        return session

    def test_a_handler_calls_a_rule_and_blocks(self):
        outcome = self.session(MCP_HANDLER).run("touch denied", "touch safe", 'echo "a \\"b" > quoted')
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        self.assertEqual(outcome.files, {"safe", "quoted"})
        self.assert_heard(outcome, "BEFORE-CONTEXT")

    def test_a_missing_server_blocks(self):
        session = self.session(MCP_HANDLER)
        session.box.binary.unlink()
        self.assert_blocked(session.run("touch safe"), "safe", "not connected")

    def test_without_on_failure_a_missing_server_lets_the_call_run(self):
        session = self.session({key: value for key, value in MCP_HANDLER.items() if key != "onFailure"})
        session.box.binary.unlink()
        self.assert_ran(session.run("touch denied"), "denied")

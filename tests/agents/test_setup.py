"""What `install` writes and `doctor` says, held against what the agent does."""

from harness import codex_trust
from harness.case import AgentCase, for_each_agent
from harness.drivers import ALL, CODEX, DROID, GROK, MINIMAX
from harness.session import Session

load_tests = for_each_agent


def doctor(session: Session) -> tuple[int, str]:
    return session.box.run([str(session.box.binary), "doctor", "--platform", session.driver.platform])


class Setup(AgentCase):
    # Grok Build runs a tool whose hook is missing, which `doctor` lists among its limits.
    agents = tuple(driver for driver in ALL if driver is not GROK)

    def test_doctor_passes_and_a_missing_binary_blocks(self):
        session = Session(self.driver, {}).install()
        code, report = doctor(session)
        self.assertEqual(code, 0, report)
        session.box.binary.unlink()
        outcome = session.run("touch unguarded")
        self.assert_blocked(outcome, "unguarded", "touch unguarded")


class CodexTrust(AgentCase):
    agents = (CODEX,)

    def test_doctor_agrees_with_the_hash_that_codex_writes(self):
        session = Session(CODEX, {})
        session.box.install("--platform", "codex")
        self.assert_untrusted(session)
        codex_trust.accept_hooks(session.box)
        code, report = doctor(session)
        self.assertEqual(code, 0, report)
        hooks = session.box.home / ".codex/hooks.json"
        hooks.write_text(hooks.read_text().replace("--deadline 85s", "--deadline 84s"))
        self.assert_untrusted(session)
        self.assert_ran(session.run("touch crashing"), "crashing")

    def assert_untrusted(self, session):
        code, report = doctor(session)
        self.assertNotEqual(code, 0, report)
        self.assertIn("trust the new hooks", report)


class MiniMaxPlugin(AgentCase):
    agents = (MINIMAX,)

    def test_the_plugin_guards(self):
        rules = {
            "PreToolUse": {"denied": {"deny": "DENY-REASON"}, "original": {"mutateInput": {"command": "touch new"}}},
            "PostToolUse": {"safe": {"inject": "AFTER-CONTEXT"}},
        }
        session = Session(MINIMAX, rules).install("--plugin")
        self.assertFalse((session.box.home / ".minimax/hooks.json").exists())
        code, report = doctor(session)
        self.assertEqual(code, 0, report)
        outcome = session.run("touch denied", "touch safe", "touch original")
        self.assertEqual(outcome.files, {"safe", "new"})
        self.assert_heard(outcome, "DENY-REASON")
        self.assert_heard(outcome, "AFTER-CONTEXT")


class DroidFiles(AgentCase):
    agents = (DROID,)

    def test_the_hook_and_the_users_own_both_run(self):
        session = Session(DROID, {"PreToolUse": {"denied": {"deny": "DENY-REASON"}}})
        own = {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch own"}]}]}
        session.box.write(".factory/hooks.json", own)
        outcome = session.install().run("touch denied", "touch safe")
        self.assertEqual(outcome.files, {"own", "safe"})

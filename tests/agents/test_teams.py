"""What a team rolls out: a shared registration, a managed one, an existing hook, and a rule about exit statuses."""

import json
import os
import shutil
import unittest
from pathlib import Path

from harness import drivers
from harness.case import AgentCase, for_each_agent
from harness.drivers import CLAUDE, CODEX
from harness.session import Session

load_tests = for_each_agent

RULES = {"PreToolUse": {"denied": {"deny": "DENY-REASON"}}}
MAIN_AGENTS = tuple(driver for driver in drivers.ALL if driver.platform in ("claude_code", "codex", "gemini"))
EXAMPLES = Path(__file__).parents[2] / "examples/javascript"
# Mounts that no other process sees: the sandbox's own `/etc`, and a place for the program that only root can change.
AS_ADMINISTRATOR = """mount --bind ~/etc /etc && mount -t tmpfs -o mode=755 none /mnt
touch /mnt/wasm-hook && mount --bind "$0" /mnt/wasm-hook && /mnt/wasm-hook install --managed && exec "$@"
"""


class Registrations(AgentCase):
    agents = (CLAUDE,)

    def test_the_users_and_the_projects_judge_a_call_once(self):
        session = Session(CLAUDE, RULES).install().install("--project")
        session.box.env["PATH"] += f":{session.box.binary.parent}"

        outcome = session.run("touch denied", "touch safe")
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        self.assert_ran(outcome, "safe")
        log = session.box.check([str(session.box.binary), "log", "--json"]).splitlines()
        self.assertEqual([json.loads(line)["event"] for line in log].count("PreToolUse"), 2)


class BorrowedRegistrations(AgentCase):
    agents = (drivers.GROK,)

    def test_two_other_agents_registrations_judge_a_call_once(self):
        session = Session(self.driver, RULES).install("--platform", "cursor")
        outcome = session.run("touch denied", "touch safe")
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        log = session.box.check([str(session.box.binary), "log", "--json"]).splitlines()
        self.assertEqual([json.loads(line)["event"] for line in log].count("PreToolUse"), 2)


class Managed(AgentCase):
    agents = (*MAIN_AGENTS, drivers.QWEN)

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_a_managed_rule_holds_when_only_managed_hooks_run(self):
        session = Session(self.driver, {})
        box = session.box
        if box.run(["unshare", "-m", "true"])[0] != 0:
            self.skipTest("needs a mount namespace")
        box.write("etc/claude-code/managed-settings.json", {"allowManagedHooksOnly": True})
        box.write("etc/codex/requirements.toml", "allow_managed_hooks_only = true")
        box.write("etc/wasm-hook/rules/r.toml", "[[rule]]\nwhen.changes = ['denied']\ndeny = 'COMPANY-RULE'")
        box.write(".wasm-hook/config.toml", "rules.'managed:r'.enabled = false")
        for name in ("passwd", "group", "hosts"):
            shutil.copy(f"/etc/{name}", box.home / "etc")
        if self.driver is CLAUDE:
            session.add_handler(".claude/settings.json", "PreToolUse", {"type": "command", "command": "touch own"})
        session.argv = ["unshare", "-m", "sh", "-ec", AS_ADMINISTRATOR, str(box.binary), *session.argv]

        outcome = session.run("echo > denied", "touch safe")
        self.assert_blocked(outcome, "denied", "COMPANY-RULE")
        self.assertEqual(outcome.files, {"safe"})


class Rules(AgentCase):
    agents = MAIN_AGENTS

    def test_a_claude_code_hook_blocks(self):
        session = Session(self.driver, {}).install()
        session.box.write("guard.sh", 'grep -q \'"command":"touch denied"\' || exit 0\necho OLD-HOOK >&2\nexit 2\n')
        session.box.check([str(session.box.binary), "add", "--yes", str(session.box.home / "guard.sh")])

        outcome = session.run("touch denied", "touch safe")
        self.assert_blocked(outcome, "denied", "OLD-HOOK")
        self.assert_ran(outcome, "safe")

    def test_failing_tests_stop_a_push(self):
        session = Session(self.driver, {}).install()
        box = session.box
        box.check([str(box.binary), "add", "--yes", str(EXAMPLES / "tests-first.js")])
        box.write("bin/pytest", '#!/bin/sh\nexit "$1"\n')
        (box.home / "bin/pytest").chmod(0o755)
        box.env["PATH"] = f"{box.home / 'bin'}:{box.env['PATH']}"

        # The repository has no remote, so no push could do anything.
        outcome = session.run("pytest 1", "git push early HEAD:a", "pytest 0", "git push late missing")
        self.assert_not_heard(outcome, "refspec HEAD")
        if self.driver is CODEX:
            self.assert_heard(outcome, "does not say whether the tests passed")
        else:
            self.assert_heard(outcome, "get them to pass")
            self.assert_heard(outcome, "refspec missing")


class NpmPackage(AgentCase):
    agents = (CLAUDE,)

    @unittest.skipUnless("WASM_HOOK_DIST" in os.environ, "needs what `cargo xtask package` makes")
    def test_the_program_from_npx_blocks(self):
        session = Session(CLAUDE, RULES)
        box, dist = session.box, Path(os.environ["WASM_HOOK_DIST"])
        box.binary.unlink()
        packages = [*dist.glob("wasm-hook-[0-9]*.tgz"), *dist.glob("wasm-hook-linux-x64-*.tgz")]
        npx = [os.path.realpath(shutil.which("npx")), "--yes", "--offline"]
        box.check([*npx, *(f"--package={file}" for file in packages), "wasm-hook", "install", "-p", "claude"])
        shutil.rmtree(box.home / ".npm")

        outcome = session.run("touch denied", "touch safe")
        self.assert_blocked(outcome, "denied", "DENY-REASON")
        self.assert_ran(outcome, "safe")

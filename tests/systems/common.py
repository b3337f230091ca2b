"""What must hold on every system. One user serves a system's tests, since compiling is slow under an emulator."""

import shutil
import time

from harness import User, assert_blocks_and_undoes


class OnEverySystem:
    user: User

    def setUp(self):
        for folder in (self.user.home / ".wasm-hook/rules", self.user.project / ".wasm-hook"):
            self.addCleanup(shutil.rmtree, folder, ignore_errors=True)

    def test_it_blocks_and_undoes(self):
        assert_blocks_and_undoes(self, self.user)

    def test_install_registers_a_hook_that_denies(self):
        self.user.run("install", "--platform", "claude")
        self.assertIn("The guard is live", self.user.run("doctor", "--platform", "claude"))
        self.user.run("uninstall")
        self.assertFalse((self.user.home / ".claude/settings.json").exists())

    def test_the_watchdog_ends_a_rule_that_loops(self):
        self.user.write(
            "~/.wasm-hook/rules/loop.js", "while (ctx.cmd === 'spin'); if (ctx.cmd === 'dive') (function f() { f() })()"
        )
        self.user.write("~/.wasm-hook/rules/loop.toml", "limits.timeout = '2s'")
        self.user.run("test", "ls")
        self.assertEqual(self.user.bash("ls"), "")
        self.assertIn("timeout of 2s", self.user.bash("spin"))
        self.assertIn("deadline", self.user.bash("spin", "PreToolUse", "--deadline", "1500ms"))
        self.assertIn("stack", self.user.bash("dive"))

    def test_compiled_code_is_kept_and_an_edit_to_it_is_noticed(self):
        self.user.bash("git push --force origin main")
        (guards,) = (self.user.home / ".wasm-hook/cache/code").glob("*-embedded-0-*.cwasm")
        written = guards.stat().st_mtime_ns
        self.user.bash("git push --force origin main")
        self.assertEqual(guards.stat().st_mtime_ns, written)
        time.sleep(0.05)
        guards.write_bytes(guards.read_bytes())
        edited = guards.stat().st_mtime_ns
        self.assertIn("git.force-push", self.user.bash("git push --force origin main"))
        self.assertNotEqual(guards.stat().st_mtime_ns, edited)

    def test_a_projects_rule_gets_its_grant_once_it_is_trusted(self):
        self.user.write("conf/FREEZE", "frozen")
        self.user.write(".wasm-hook/rules/freeze.js", "return {deny: sys.fs.readText('conf/FREEZE')}")
        self.user.write(".wasm-hook/rules/freeze.toml", "grant.read = ['conf/*']")
        self.assertIn("was skipped", self.user.bash("ls"))
        self.user.run("trust", "--project", "--yes")
        self.assertIn("frozen [rule project:freeze]", self.user.bash("ls"))

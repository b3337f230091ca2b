"""The Windows builds, under Wine."""

import shutil
import subprocess
import unittest
from pathlib import Path

from common import OnEverySystem
from harness import User, build, scratch

WINE = Path("/usr/lib/wine")


class WindowsUser(User):
    def __init__(self, root: Path, processor: str) -> None:
        self.drive = root / "wine/drive_c"
        self.launcher_path = WINE / ("wine64" if processor == "x86_64" else "wine")
        wine = {"WINEPREFIX": str(root / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
        # Wine sets `USERPROFILE` itself, from this name.
        wine |= {"USER": "ann", "HOME": str(root), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "CI": "1"}
        self.root, self.project, self.env = root, root, wine
        (root / "wine").mkdir()
        self.check([str(WINE / "wineserver"), "--persistent=60"])
        self.launcher = [str(self.launcher_path)]
        profile = self.check([*self.launcher, "cmd", "/c", "echo %USERPROFILE%"]).strip()
        self.home = self.drive / profile[3:].replace("\\", "/")
        self.project = self.home / "My Projéct"
        self.project.mkdir()
        self.shell("git init -q")
        self.program = self.drive / "tools/wasm-hook.exe"
        self.program.parent.mkdir()
        shutil.copy(build(f"{processor}-pc-windows-gnu"), self.program)
        library, source = self.program.with_name("bcryptprimitives.dll"), Path(__file__).with_name("random.c")
        self.check(
            [f"{processor}-w64-mingw32-gcc", "-shared", "-Wl,--kill-at", "-o", str(library), str(source), "-ladvapi32"]
        )

    def spelled(self, path: Path) -> str:
        return "C:\\" + str(path.relative_to(self.drive)).replace("/", "\\")

    def powershell(self, command: str, event: str = "PreToolUse") -> str:
        return self.call("PowerShell", {"command": command}, event)


class Windows64(OnEverySystem, unittest.TestCase):
    processor = "x86_64"

    @classmethod
    def setUpClass(cls):
        cls.user = WindowsUser(scratch(cls), cls.processor)
        cls.addClassCleanup(subprocess.run, [WINE / "wineserver", "--kill"], env=cls.user.env, check=False)

    def test_a_folder_is_known_under_any_spelling(self):
        home, project = self.user.spelled(self.user.home), self.user.spelled(self.user.project)
        for path in (
            project,
            project.upper(),
            project.lower(),
            project.replace("\\", "/"),
            "\\\\?\\" + project,
            home,
            "C:\\",
        ):
            with self.subTest(path):
                self.assertIn('"deny"', self.user.powershell(f"Remove-Item -Recurse -Force '{path}'"))
        self.assertIn('"deny"', self.user.bash(f"rm -rf '/c{project[2:]}'".replace("\\", "/")))
        self.assertIn("secrets.read", self.user.call("Read", {"file_path": home.upper() + "\\.SSH\\ID_RSA"}))
        self.assertIn("self.files", self.user.call("Write", {"file_path": home.lower() + "\\.WASM-HOOK\\config.toml"}))

    def test_uncommitted_work_is_found_in_any_letter_case(self):
        self.user.write("Papers/a.md", "work")
        self.user.shell("touch -d 2020-01-01 Papers/a.md")
        self.assertIn("a.md", self.user.powershell("Remove-Item -Recurse .\\PAPERS"))

    def test_a_policy_holds_in_any_letter_case(self):
        self.user.write(".wasm-hook/rules/r.toml", "[[rule]]\nwhen.changes = ['src/generated/**']\ndeny = 'GENERATED'")
        path = self.user.spelled(self.user.project).lower() + "\\SRC\\Generated\\a.ts"
        self.assertIn("GENERATED", self.user.call("Write", {"file_path": path, "content": ""}))

    def test_a_device_is_no_file(self):
        for line in ("echo a > NUL", "echo a > $null", "Get-Content CON", "echo a > .\\aux.txt"):
            self.assertEqual(self.user.powershell(line), "", line)

    def test_a_named_delete_with_a_long_path_is_undone(self):
        path = "/".join(["a-long-folder-name-" * 3] * 6) + "/Notes.md"
        self.user.write(path, "deep")
        line = "Remove-Item " + path.replace("/", "\\")
        self.assertEqual(self.user.powershell(line), "")
        (self.user.project / path).unlink()
        self.user.powershell(line, "PostToolUse")
        self.user.run("undo", "--yes")
        self.assertEqual((self.user.project / path).read_text(), "deep")

    def test_an_edit_in_another_letter_case_is_undone(self):
        self.user.write("Plan.md", "first")
        edit = {"file_path": self.user.spelled(self.user.project).lower() + "\\PLAN.MD", "content": "second"}
        self.assertEqual(self.user.call("Write", edit), "")
        self.user.write("Plan.md", "second")
        self.user.call("Write", edit, "PostToolUse")
        self.user.run("undo", "--yes")
        self.assertEqual((self.user.project / "Plan.md").read_text(), "first")


class Windows32(Windows64):
    processor = "i686"

"""The other Linux builds."""

import shutil
import unittest
from pathlib import Path

from common import OnEverySystem
from harness import User, build, scratch


class BareRoot(OnEverySystem, unittest.TestCase):
    """The static build, in a root that has nothing but the program, `/proc` and `/dev/null`."""

    @classmethod
    def setUpClass(cls):
        root = scratch(cls)
        user = cls.user = User(root, Path("/wasm-hook"))
        shutil.copy(build("x86_64-unknown-linux-musl"), root)
        user.spelled = lambda path: f"/{path.relative_to(root)}"
        for folder in ("proc", "dev", "tmp"):
            (root / folder).mkdir()
        (root / "dev/null").touch()
        user.env["HOME"] = user.spelled(user.home)
        enter = 'mount --rbind /proc "$0/proc"; mount --bind /dev/null "$0/dev/null"; exec unshare --root "$0" "$@"'
        user.launcher = ["unshare", "-rm", "sh", "-ec", enter, str(root), "--wd", user.spelled(user.project)]


class X86(OnEverySystem, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.user = User(scratch(cls), build("i686-unknown-linux-gnu"))


class Arm64(OnEverySystem, unittest.TestCase):
    """The program starts itself too, so a private namespace hands every ARM program to qemu."""

    @classmethod
    def setUpClass(cls):
        user = cls.user = User(scratch(cls), build("aarch64-unknown-linux-gnu"))
        user.env["QEMU_LD_PREFIX"] = "/usr/aarch64-linux-gnu"
        enter = """folder=/proc/sys/fs/binfmt_misc; mount -t binfmt_misc none $folder
        cat /usr/lib/binfmt.d/qemu-aarch64.conf > $folder/register; exec "$@"
        """
        user.launcher = ["unshare", "-rm", "sh", "-ec", enter, "sh"]

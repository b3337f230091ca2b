"""`cargo install` from a path, a git URL and the packaged crates, and the SDK from its own package."""

import os
import shutil
import subprocess
import tarfile
import unittest

from harness import REPOSITORY, User, assert_blocks_and_undoes, scratch

CRATES = ("wasm-hook-paths", "wasm-hook-actions", "wasm-hook-sdk", "wasm-hook")
# One folder for all, so that the dependencies are built once.
BUILDS = REPOSITORY / "target/routes"


def cargo(*arguments: object) -> None:
    environment = os.environ | {"CARGO_TARGET_DIR": str(BUILDS), "CARGO_NET_OFFLINE": "true"}
    subprocess.run(["cargo", "--quiet", *map(str, arguments)], cwd=REPOSITORY, env=environment, check=True)


class Cargo(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # Cargo would take a crate that it built from an earlier commit for this one's.
        for stale in BUILDS.glob("debug/.fingerprint/wasm-hook-*"):
            shutil.rmtree(stale)
        cargo("package", "--no-verify", "--allow-dirty", *(f"--package={name}" for name in CRATES))
        folder = scratch(cls)
        cls.unpacked = {}
        for name in CRATES:
            (crate,) = (BUILDS / "package").glob(f"{name}-[0-9]*.crate")
            with tarfile.open(crate) as archive:
                archive.extractall(folder, filter="data")
            cls.unpacked[name] = folder / crate.stem

    def patches(self, *names: str) -> list[str]:
        """These stand in for the registry."""
        return [f"--config=patch.crates-io.{name}.path='{self.unpacked[name]}'" for name in names]

    def assert_installs(self, *source: object) -> None:
        root = scratch(self)
        cargo("install", "--debug", "--root", root, *source)
        user = User(root, root / "bin/wasm-hook")
        assert_blocks_and_undoes(self, user)
        self.assertIn("cargo install", user.run("update"))

    def test_from_a_path(self):
        self.assert_installs("--locked", "--path", REPOSITORY)

    def test_from_a_git_url(self):
        self.assert_installs("--locked", "--git", REPOSITORY.as_uri(), "wasm-hook")

    def test_from_the_packaged_crate(self):
        self.assert_installs("--locked", "--path", self.unpacked["wasm-hook"], *self.patches(*CRATES[:2]))

    def test_the_sdk_builds_from_its_package(self):
        sdk = self.unpacked["wasm-hook-sdk"]
        self.assertTrue((sdk / "README.md").exists())
        cargo("build", "--target=wasm32-wasip2", "--manifest-path", sdk / "Cargo.toml", *self.patches(CRATES[1]))

"""A claim that is added to an agent's table needs a test here too."""

import importlib
import unittest

from harness import drivers, matrix
from harness.case import CHECKED
from harness.sandbox import SUITE

# The scripts start no subagent, compact nothing and interrupt nothing.
OUT_OF_REACH = {"SubagentStart", "SubagentStop", "PreCompact", "Interrupt"}


class Coverage(unittest.TestCase):
    def test_every_claim_has_a_test(self):
        for path in SUITE.glob("test_*.py"):
            importlib.import_module(path.stem)
        for driver in drivers.ALL:
            claims = {claim for claim in matrix.claims(driver.platform, driver.version) if claim[0] not in OUT_OF_REACH}
            self.assertEqual(claims - set(CHECKED.values()), set(), driver.name)

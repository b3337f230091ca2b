"""Runs each test once for every agent that it applies to."""

import os
import unittest
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, ParamSpec, TypeVar

from . import drivers, matrix
from .session import Outcome

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Test = TypeVar("Test", bound=Callable[..., None])

# The claims that some test checks, by the test's qualified name.
CHECKED: dict[str, tuple[str, str]] = {}


def checks(event: str, flag: str) -> Callable[[Test], Test]:
    """Limits a test to the agents whose table claims this effect."""

    def mark(test: Test) -> Test:
        CHECKED[test.__qualname__] = (event, flag)
        return test

    return mark


def once(play: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Shares a turn among tests. Unlike `functools.cache` it remembers a failure, which is slow to repeat."""
    results: dict[object, Future[Result]] = {}

    def shared(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        key = (arguments, *named.items())
        if key not in results:
            results[key] = Future()
            try:
                results[key].set_result(play(*arguments, **named))
            except Exception as error:
                results[key].set_exception(error)
                raise
        if results[key].exception():
            raise RuntimeError("this turn failed in an earlier test")
        return results[key].result()

    return shared


class AgentCase(unittest.TestCase):
    agents: tuple[drivers.Driver, ...] = drivers.ALL
    driver: drivers.Driver

    def __str__(self) -> str:
        return f"{self.driver.name}: {type(self).__name__}.{self._testMethodName}"

    def assert_ran(self, outcome: Outcome, marker: str) -> None:
        self.assertIn(marker, outcome.files, outcome.shown[-3000:])

    def assert_blocked(self, outcome: Outcome, marker: str, reason: str) -> None:
        """The reason shows that the call was made, and that it was the hook that refused it."""
        self.assertNotIn(marker, outcome.files)
        self.assert_heard(outcome, reason)

    def assert_heard(self, outcome: Outcome, text: str) -> None:
        self.assertTrue(text in outcome.heard, f"the model never got {text}:\n{outcome.shown[-3000:]}")

    def assert_not_heard(self, outcome: Outcome, text: str) -> None:
        self.assertFalse(text in outcome.heard, f"the model got {text}")

    def assert_shown(self, outcome: Outcome, text: str) -> None:
        self.assertTrue(text in outcome.shown, f"the user never saw {text}:\n{outcome.shown[-3000:]}")


def for_each_agent(_loader: unittest.TestLoader, found: Iterable[Any], _pattern: object) -> unittest.TestSuite:
    """A module's `load_tests`. `WASM_HOOK_PLATFORMS`, a list with commas, narrows the agents."""
    wanted = set(filter(None, os.environ.get("WASM_HOOK_PLATFORMS", "").split(",")))
    if unknown := wanted - {driver.name for driver in drivers.ALL}:
        raise ValueError(f"no such platform: {', '.join(unknown)}")
    templates = [test for group in found for test in group]
    suite = unittest.TestSuite()
    for driver in (driver for driver in drivers.ALL if not wanted or driver.name in wanted):
        for template in templates:
            kind, name = type(template), template.id().rpartition(".")[2]
            claim = CHECKED.get(getattr(kind, name).__qualname__)
            if driver in kind.agents and (claim is None or claim in matrix.claims(driver.platform, driver.version)):
                test = kind(name)
                test.driver = driver
                suite.addTest(test)
    return suite

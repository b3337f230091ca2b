"""The effects that host/agents claims for each agent, read from its tables so that the suite cannot fall behind."""

import re
from functools import cache

from .sandbox import REPOSITORY

_ROW = re.compile(r'(?:event\(|renamed\("([^"]+)", )"(\w+)", ([A-Z_| ]+|0)\)(\.unregistered)?')


@cache
def claims(platform: str, version: str = "") -> frozenset[tuple[str, str]]:
    """Pairs of an event's common name and a flag, such as `("Stop", "KEEP_GOING")`."""
    source = (REPOSITORY / f"host/agents/adapters/{platform.removesuffix('_code')}.rs").read_text()
    source = re.sub(r"carries!\(([^)]*)\)", r"\1", source).replace("Carries::empty()", "0")
    # A long row is laid out over several lines.
    source = re.sub(r"\s+", " ", source).replace("( ", "(").replace(", )", ")").replace(" )", ")").replace(") .", ").")
    # CodeBuddy shares its table with WorkBuddy, and passes one row in.
    if argument := re.search(r"&events\(([A-Z_| ]+)\)", source):
        source = source.replace("before_tool)", f"{argument[1]})")
    table = _ROW.findall(source)
    if version:
        rows = [(event, flags) for raw, event, flags, _ in table if raw.startswith(f"v{version}:")]
    else:
        rows = [(event, flags) for _, event, flags, is_alias in table if not is_alias]
    found = frozenset((event, flag) for event, flags in rows for flag in re.findall(r"[A-Z_]+", flags))
    if ("PreToolUse", "DENY") not in found:
        raise ValueError(f"cannot read the table of {platform}")
    return found

"""Makes what a cluster has written safe to hand to an assistant."""

import json
from typing import Any

from dashboard.cli.terminal import plain

Json = dict[str, Any]

SHORT, LONG = 300, 1000


class Verbatim(str):
    """A link or a cursor. It is encoded already, and would be of no use if it were clipped."""


def clipped(value: Any, most: int = SHORT) -> Any:
    """JSON in which each text is one short line, with no character that a person would not see."""
    if isinstance(value, dict):
        return {clipped(key, most): clipped(child, most) for key, child in value.items()}
    if isinstance(value, list):
        return [clipped(child, most) for child in value]
    if not isinstance(value, str) or isinstance(value, Verbatim):
        return value
    line = plain(value)
    # Controllers wrap their errors, so a message begins with what failed and ends with why.
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-(most // 2 - 1) :]}"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def quoted(value: Any) -> str:
    """For an error, where what others wrote must stand apart from our own sentence."""
    return as_json(clipped(value))

"""Safe access to a manifest, where any field may be absent or of any type."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

Manifest = dict[str, Any]

# Real objects nest some 20 levels. The JSON writer stops near 250, and Python's stack near 1,000.
MAX_DEPTH = 100
# Lists read a message for every row. The manifest keeps the whole text.
MAX_MESSAGE = 4_096
# Kubernetes allows 253 characters in a name; a reference is free text, and its name is indexed.
MAX_NAME = 512
# Later than any real time, and early enough to add to.
FOREVER = datetime(9999, 1, 1, tzinfo=UTC)
NOT_SPEC = ("apiVersion", "kind", "metadata", "status")


@dataclass(frozen=True)
class Unreadable:
    """An object that exists, of which no more than the metadata could be read."""

    metadata: Manifest
    reason: str


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def as_map(value: Any) -> Manifest:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_time(value: Any) -> datetime | None:
    """An RFC 3339 time, in UTC. Go writes an unset time as the year 1, which is no time."""
    try:
        time = datetime.fromisoformat(value)
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None
    return time if time.year > 1 else None


def maps_in(value: Any) -> list[Manifest]:
    """The items of a list that are maps."""
    return [item for item in as_list(value) if isinstance(item, dict)]


def group_of(api_version: Any) -> str:
    """The API group of an `apiVersion`; empty for the core group."""
    return as_text(api_version).rpartition("/")[0]


def canonical_json(value: Any) -> bytes:
    """The same bytes whatever the order of the keys."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def too_deep(value: Manifest | list[Any], levels: int = MAX_DEPTH) -> bool:
    # Five times as fast as the walk: indented JSON shows its depth, and no string has a newline.
    with suppress(orjson.JSONEncodeError):
        if b"\n" + b"  " * levels not in orjson.dumps(value, option=orjson.OPT_INDENT_2):
            return False
    level: list[Any] = [value]
    for _ in range(levels):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def without_nul(text: str) -> str:
    """PostgreSQL refuses NUL, so stored text has U+FFFD in its place."""
    return text.replace("\0", "\ufffd")


def clean(text: str, limit: int) -> str:
    """Fit for a text column."""
    return without_nul(text if len(text) <= limit else f"{text[: limit - 1]}…")

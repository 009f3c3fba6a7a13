"""Writes and follows the paths of fields."""

import re
from typing import Any

_PLAIN_KEY = re.compile(r"[\w-]+")


def key_path(path: str, key: str) -> str:
    """The path of a map's key, as kubectl's JSONPath takes it."""
    if _PLAIN_KEY.fullmatch(key):
        return f"{path}.{key}"
    return path + "." + re.sub(r"([^\w/-])", r"\\\1", key)


def dotted_keys(dotted: str) -> list[str]:
    return dotted.removeprefix(".").split(".")


def follow(value: Any, dotted: str) -> list[tuple[str, Any]]:
    """The paths and values at a dotted path, which passes through lists."""
    found = [("", value)]
    for key in dotted_keys(dotted):
        parents, found = found, []
        for path, parent in parents:
            child = parent.get(key) if isinstance(parent, dict) else None
            if isinstance(child, list):
                found += [(f"{path}.{key}[{index}]", item) for index, item in enumerate(child)]
            elif child is not None:
                found.append((f"{path}.{key}", child))
    return found

"""The paths of a profile: dotted (`status.phase`), or JSONPath if they hold `[`, `*` or `\\`."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from resources.reading.jsonpath import compile_path
from resources.reading.manifest import Manifest


@cache
def finder(path: str) -> Callable[[Manifest], list[Any]]:
    """Raises ValueError if the path is wrong."""
    if any(mark in path for mark in "[*\\"):
        return compile_path(absolute(path), strict=True).values
    return partial(_follow, steps(path))


def absolute(path: str) -> str:
    return path if path.startswith(".") else f".{path}"


def steps(path: str) -> list[str]:
    keys = path.removeprefix(".").split(".")
    if not all(keys) or any(mark in path for mark in " []{}\\*$"):
        raise ValueError("write a dotted path, such as status.phase")
    return keys


def _follow(keys: list[str], manifest: Manifest) -> list[Any]:
    value: Any = manifest
    for at, key in enumerate(keys):
        if isinstance(value, list):
            return _follow_all(keys[at:], value)
        if not isinstance(value, dict) or (value := value.get(key)) is None:
            return []
    return [value]


def _follow_all(keys: list[str], values: list[Any]) -> list[Any]:
    for key in keys:
        values = [
            item[key]
            for value in values
            for item in (value if isinstance(value, list) else (value,))
            if isinstance(item, dict) and item.get(key) is not None
        ]
    return values

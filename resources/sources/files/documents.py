"""Parses a file as JSON, JSON Lines or YAML, by its content."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from resources.sources.files import limits, scalars
from resources.sources.files.inputs import File
from resources.sources.files.limits import DumpError, Usage
from resources.sources.files.yaml_documents import Malformed, yaml_documents

_GAP = re.compile(r"[\s\ufeff]*")
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.\w+)?$", re.IGNORECASE)


def documents(file: File, usage: Usage, on_item: Callable[[], None]) -> Iterator[tuple[int, Any]]:
    """Each document with its first line. `on_item` follows the parsing of a long YAML List."""
    if not file.data:
        return
    try:
        yield from _parse(file.name, file.data, usage, on_item)
    except Malformed:
        # Without its NULs, a word in UTF-16 is found too.
        if not file.doubtful or b"apiVersion" in file.data.replace(b"\0", b""):
            raise


def _parse(
    name: str, data: bytes, usage: Usage, on_item: Callable[[], None]
) -> Iterator[tuple[int, Any]]:
    try:
        found = json.loads(data, cls=_Series, name=name)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Malformed(name, line, "the text is not UTF-8 or UTF-16; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        broken = Malformed(name, error.lineno, f"not valid JSON ({problem}); correct or remove it")
        if _JSON_NAME.search(name):
            raise broken from None
        try:  # YAML may begin with a brace too.
            found = list(yaml_documents(name, data, usage, on_item))
        except Malformed:
            raise broken from None
    try:
        yield from found or yaml_documents(name, data, usage, on_item)
    except Malformed:
        if not _JSON_NAME.search(name):
            raise
        cause = "not valid JSON (it must begin with { or [); remove the text before that"
        raise Malformed(name, 1, cause) from None


class _Series(json.JSONDecoder):
    """Reads values that follow one another, on one line each or on many, as jq writes them."""

    def __init__(self, name: str) -> None:
        super().__init__(parse_int=scalars.integer, parse_float=scalars.finite, parse_constant=str)
        self.name = name

    def decode(self, s: str, _w: Any = None) -> list[tuple[int, Any]]:
        """No values, unless the text begins as a JSON object or array does."""
        found: list[tuple[int, Any]] = []
        line, start, end = 1, 0, 0
        while (gap := _GAP.match(s, end)) and gap.end() < len(s):
            if not found and s[gap.end()] not in "{[":
                break
            line, start = line + s.count("\n", start, gap.end()), gap.end()
            try:
                value, end = self.raw_decode(s, start)
            except RecursionError:
                raise DumpError(self.name, line, f"the object {limits.TOO_DEEP}") from None
            found.append((line, value))
        return found

"""Secrets that are masked in one field of an object, and repeated where nothing gives them away.

A repeat is known by its mask, so this also works beside an object that is already stored.
"""

import re
from collections.abc import Callable, Set
from typing import Any

import orjson

from resources.reading.redaction.masks import Masker, looks_generated

_WORD = re.compile(r"""[^\s"'`=,;:()\[\]{}<>\\]{6,}+(?:==?+(?!\w))?""")
_DIGIT = re.compile(r"\d")


def scrub_echoes(text: str, masks: Set[str], mask: Masker) -> str:
    def replace(match: re.Match[str]) -> str:
        # Where the password is "postgres", that word must stay readable in messages.
        if _DIGIT.search(match[0]) or looks_generated(match[0]):
            for word in (match[0], match[0].rstrip(".!?")):
                if (masked := mask.always(word)) in masks:
                    return masked + match[0][len(word) :]
        return match[0]

    return _WORD.sub(replace, text) if masks and " " in text else text


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [map_texts(child, change) for child in value]
    return change(value) if isinstance(value, str) else value


def map_list_keys(managed: Any, change: Callable[[str], str]) -> Any:
    """`managedFields` repeats each item of a set (`v:`), and the keys of a list's items (`k:`)."""
    if isinstance(managed, list):
        return [map_list_keys(entry, change) for entry in managed]
    if not isinstance(managed, dict):
        return managed
    return {
        _list_key(key, change) if key.startswith(("k:", "v:")) else key: (
            map_list_keys(child, change) if child else child
        )
        for key, child in managed.items()
    }


def _list_key(key: str, change: Callable[[str], str]) -> str:
    try:
        value = orjson.loads(key[2:])
    except orjson.JSONDecodeError:
        return key
    changed = map_texts(value, change)
    return key if changed == value else key[:2] + orjson.dumps(changed).decode()

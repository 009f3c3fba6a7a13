"""Words a condition or a field as a sentence, for a controller that gives no message."""

import re
from functools import lru_cache
from typing import Any

from resources.reading.field_paths import Trail
from resources.reading.verdicts.classify import lexicon as known
from resources.reading.verdicts.evidence import Evidence

_STATES = ("status", "state", "phase", "health")
_ADJECTIVES = known.GOOD | known.UNMET | {"unhealthy"}


def sentence_of(one: Evidence) -> str:
    if not (condition := one.condition):
        return one.fact or _describe(one.trail, one.holder[one.trail[-1]])  # type: ignore[index]
    telling = condition.reason not in ("", condition.type, condition.status)
    because = f", with the reason {condition.reason}" if telling else ""
    return f"Its condition {condition.type} is {condition.status or 'present'}{because}."


def sentence_at(path: str, value: Any) -> str:
    """For the value at a path of a profile."""
    plain = re.sub(r"""\[\?\(@\.\w+==["']([^"']*)["']\)\]""", r".\1", path)
    steps = re.split(r"(?<!\\)\.", re.sub(r"\[[^]]*\]", "", plain).removeprefix("."))
    return _describe(tuple(step.replace("\\", "") for step in steps), value)


def _describe(trail: Trail, value: Any) -> str:
    """Such as "Its phase is Failed.", "It is not ready." or "Its last backup is Failed."."""
    *holders, key = trail[1:] if len(trail) > 1 and trail[0] in ("status", "spec") else trail
    name, owner = _plain(key), f"its {_plain(holders[-1])}" if holders else "it"
    if holders in (["metadata", "labels"], ["metadata", "annotations"]):
        return f"Its {str(holders[1])[:-1]} {key} is {_shown(value)}."
    if holders and type(holders[-1]) is int:
        owner = f"entry {holders[-1] + 1} of its {_plain(holders[-2])}"
    if type(value) is bool and (name in _ADJECTIVES or (name.isalpha() and name.endswith("ed"))):
        text = f"{owner} is {'' if value else 'not '}{name}."
    elif not holders:
        text = f"its {name} is {_shown(value)}."
    elif key in _STATES and owner.endswith(_STATES):
        text = f"{owner} is {_shown(value)}."
    else:
        text = f"the {name} of {owner} is {_shown(value)}."
    return text[0].upper() + text[1:]


def _shown(value: Any) -> str:
    if value in (None, "", [], {}):
        return "not set"
    if isinstance(value, list | dict):
        return "set"
    text = str(value).lower() if type(value) is bool else str(value)[:200].rstrip(".")
    return f"“{text}”" if " " in text else text


@lru_cache(maxsize=4096)
def _plain(key: str | int) -> str:
    """A field's name as words."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda m: f" {m[0].lower()}", str(key))
    return words.replace("_", " ")

"""Applies the rules of a profile."""

from collections.abc import Iterator
from typing import Any

from resources.reading.manifest import Manifest, as_text
from resources.reading.profiles import Profile, Rule
from resources.reading.profiles.paths import finder
from resources.reading.profiles.schema import Check, as_word


def first_rule(manifest: Manifest, profile: Profile) -> Rule | None:
    for rule in profile.rules:
        for path, check in rule.when.items():
            if not _holds(check, finder(path)(manifest)):
                break
        else:
            return rule
    return None


def texts_at(path: str, manifest: Manifest) -> Iterator[str]:
    return filter(None, map(as_text, finder(path)(manifest) if path else ()))


def _holds(check: Check, found: list[Any]) -> bool:
    for value in found:
        if value not in (None, "", [], {}) and _passes(check, value):
            return check.present is not False
    return check.present is False


def _passes(check: Check, value: Any) -> bool:
    word = as_word(value)
    if (check.one_of and word not in check.one_of) or word in check.none_of:
        return False
    if type(value) not in (int, float):
        return check.above is None and check.below is None
    return (check.above is None or value > check.above) and (
        check.below is None or value < check.below
    )

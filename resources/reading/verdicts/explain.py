"""Picks the evidence that explains a verdict best, and words it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from resources.reading.manifest import Manifest, as_map
from resources.reading.profiles import Profile
from resources.reading.profiles.paths import finder
from resources.reading.verdicts.classify import lexicon as known
from resources.reading.verdicts.classify.words import TROUBLE, Role, Signal, split
from resources.reading.verdicts.evidence import Evidence, message_in
from resources.reading.verdicts.extract import text_in
from resources.reading.verdicts.sentences import sentence_of

_LISTED = 3
_SEVERITIES = {"Warning": 1, "Info": 2}
_DETAILS = ("details", "detail", "info", "message", "messages", "reason")
_ELSEWHERE = re.compile(
    r"\b(see|check|inspect|refer to|review)\b[^:]{0,60}\b(conditions?|status|events|logs|details)\b"
    r"|\bfor (more |further )?(details|information)\b|^(one or more|at least one|some) ",
    re.IGNORECASE,
)


def is_vague(message: str) -> bool:
    """As "Cluster is not ready" and "See the other conditions" are."""
    if not message:
        return True
    return len(message) <= 200 and ": " not in message and '"' not in message and _is_vague(message)


@lru_cache(maxsize=4096)
def _is_vague(message: str) -> bool:
    telling = [word for word in split(message) if word not in known.VAGUE]
    return len(telling) < 2 or bool(_ELSEWHERE.search(message))


def clearest(deciding: list[Evidence], others: Iterable[Evidence] = ()) -> Evidence:
    """One of the `deciding` pieces or, if they are all vague, a specific one of the `others`."""
    best = min(deciding, key=_vagueness) if len(deciding) > 1 else deciding[0]
    if best.signal is Signal.GOOD or not is_vague(best.message):
        return best
    return min((one for one in others if not is_vague(one.message)), key=_vagueness, default=best)


def _vagueness(one: Evidence) -> tuple[bool, bool, int, int]:
    """Specific words explain best; of those the most severe, and then the summary's."""
    summary = one.role is Role.SUMMARY
    ready = summary and one.holder.get("type") == "Ready"
    rank = 4 * one.reach + (0 if ready else 1 if summary else 2 if one.condition else 3)
    if one.signal is Signal.GOOD:
        return (False, False, 0, rank)
    severity = _SEVERITIES.get(text_in(one.holder.get("severity")), 0)
    return (is_vague(one.message), not one.message, severity, rank)


def reason_of(one: Evidence) -> str:
    if one.reason or not one.condition:
        return one.reason
    name = one.condition.type or "Condition"
    denied = one.condition.status == "False" and one.role is not Role.NEGATIVE
    return f"Not{name}" if denied else name


def message_of(one: Evidence, manifest: Manifest, profile: Profile) -> str:
    """The controller's message, with a detail from beside it where it is vague."""
    if one.signal is Signal.GOOD or one.signal is Signal.CALM:
        return one.message or sentence_of(one)
    return with_detail(one.message, manifest, profile, _nearby(one, manifest)) or sentence_of(one)


def _nearby(one: Evidence, manifest: Manifest) -> Iterator[Any]:
    """The fields beside the evidence that may explain it, and for trouble those atop the status."""
    keys: tuple[str, ...] = ("errors", "details")
    if not one.condition:
        key = one.trail[-1]
        keys = (f"{key}Message", f"{key}Reason", f"{key}Details", *_DETAILS, "description")
    yield from filter(None, map(one.holder.get, keys))
    if one.signal in TROUBLE:
        yield from filter(None, map(as_map(manifest.get("status")).get, _DETAILS))


def with_detail(
    message: str, manifest: Manifest, profile: Profile, nearby: Iterable[Any] = ()
) -> str:
    if not is_vague(message):
        return message
    for value in (*[finder(path)(manifest) for path in profile.details], *nearby):
        if (detail := prose_in(value)) not in message and not is_vague(detail):
            return f"{message.rstrip('.: ')}: {detail}" if message else detail
    return message


def prose_in(value: Any) -> str:
    """The text of a message, of an error's map, or of the first few of a list of either."""
    if isinstance(value, str):
        return text_in(value).strip()
    texts = list(dict.fromkeys(_texts(value)))
    more = f" (and {len(texts) - _LISTED:,} more)" if len(texts) > _LISTED else ""
    return "; ".join(texts[:_LISTED]) + more


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and (told := message_in(value) or text_in(value.get("error"))):
        yield told
    elif isinstance(value, dict):
        for item in value.values():
            yield from () if isinstance(item, str) else _texts(item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif text := text_in(value).strip():
        yield text

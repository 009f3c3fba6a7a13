"""Picks out, by their names, the plain fields that tell of health, and reads phases and errors."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from resources.reading.conditions import Trail
from resources.reading.manifest import Manifest, as_map, as_text
from resources.reading.polarity import SIGNALS
from resources.reading.profiles import Profile
from resources.reading.verdicts.clues import Clue, Place, Reach, is_past, message_in
from resources.reading.verdicts.readiness import FLAGS, expectation, readiness, unavailable
from resources.reading.vocabulary import Signal, prose_sense, sense, split

_PHASES = frozenset(
    {"compliant", "condition", "health", "phase", "result", "stage", "state", "status"}
)
_QUALIFIERS = frozenset({"current", "display", "health", "overall", "printable", "summary"})
_ERRORS = frozenset({"err", "error", "errors", "failure"})
_TALLIES = frozenset({"attempts", "last", "retries", "runs", "total"})
_EXPECTATIONS = frozenset(
    f"{wish}{noun}"
    for wish in ("desired", "expected")
    for noun in ("Instances", "Members", "Nodes", "Replicas")
)
_STARTS = ("startedAt", "startTime", "startTimestamp")
_BAD_LABELS = ("degraded", "error", "failed", "unhealthy")


def read_fields(
    manifest: Manifest, maps: list[tuple[Trail, Manifest]], profile: Profile
) -> list[Clue]:
    return [
        clue
        for trail, holder in maps
        for key, value in holder.items()
        if (reader := _reader(key))
        and (clue := reader(Place(manifest, profile, trail, holder, key), value))
    ]


def read_labels(metadata: Manifest) -> list[Clue]:
    """Some controllers keep an outcome in a label, so that it can be selected on."""
    clues = []
    for key, value in as_map(metadata.get("labels")).items():
        if value in _BAD_LABELS and "/" in str(key) and _reader(key) in (_phase, _part):
            fact, trail = f"The label {key} is {value}.", ("metadata", "labels", key)
            clues.append(Clue(Signal.FAILED, value.title(), "", fact, trail, Reach.PART))
    return clues


@lru_cache(maxsize=8192)
def _reader(key: Any) -> Callable[[Place, Any], Clue | None] | None:
    words = split(key) if isinstance(key, str) else ()
    if key in _EXPECTATIONS:
        return expectation
    if not words or words[0] in ("desired", "expected", "previous", "target"):
        return None
    if words[-1] in _PHASES:
        return _phase if _QUALIFIERS.issuperset(words[:-1]) else _part
    if words[-1] in _ERRORS or (words[-1] in ("message", "reason") and _ERRORS & set(words)):
        return _error
    if key in FLAGS or (len(words) < 4 and {"ready", "available"} & set(words)):
        return readiness
    if "failed" in words and len(words) < 4 and _TALLIES.isdisjoint(words):
        return _failures
    return {"unavailableReplicas": unavailable, "starting": _starting}.get(key)


def _phase(place: Place, value: Any, reach: Reach = Reach.WHOLE) -> Clue | None:
    if type(value) is not str and type(value) is not int:
        return None
    word, phases = str(value), place.profile.phases
    signal = SIGNALS[phases[word]] if word in phases else _sense_in_place(word, place)
    if signal is Signal.SILENT:
        return None
    is_word = 0 < len(word) <= 60 and not word.isdecimal()
    return place.clue(signal, word if is_word else signal.title(), reach)


def _sense_in_place(word: str, place: Place) -> Signal:
    signal = sense(word)
    if signal is Signal.CALM:
        return Signal.PAUSED if word.lower() == "disabled" else Signal.SILENT
    if signal is Signal.UNMET and prose_sense(message_in(place.holder)) is Signal.BUSY:
        return Signal.BUSY
    # What records its start is a run, which will end. A service is Running for good.
    if word.lower() == "running" and len(place.trail) == 1 and any(map(place.holder.get, _STARTS)):
        return Signal.BUSY
    return signal


def _part(place: Place, value: Any) -> Clue | None:
    return _phase(place, value, Reach.PAST if is_past(place.key) else Reach.PART)


def _error(place: Place, value: Any) -> Clue | None:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = message_in(value) or value.get("error")
    text = as_text(value).strip()
    if text.lower() in ("", "none", "nil", "<nil>", "null", "false", "0"):
        return None
    reason = as_text(place.holder.get("failureReason") or place.holder.get("errorReason"))
    if text == reason:
        text = message_in(place.holder) or text
    reach = Reach.HINT if is_past(place.key) or len(place.trail) > 1 else Reach.WHOLE
    return place.clue(Signal.FAILED, reason if reason.isalnum() else "Error", reach, text)


def _failures(place: Place, value: Any) -> Clue | None:
    # A bare `failed` counts past attempts, where failedTasks names what is failing now.
    counted = place.key != "failed" and type(value) in (int, list) and bool(value)
    return place.clue(Signal.UNMET, "Failed", Reach.HINT) if counted or value is True else None


def _starting(place: Place, value: Any) -> Clue | None:
    return place.clue(Signal.BUSY, "Starting", Reach.PART) if value else None

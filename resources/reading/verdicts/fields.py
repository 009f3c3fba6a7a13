"""Picks out, by their names, the plain fields that tell of health, and reads phases and errors."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from resources.reading.conditions import Trail
from resources.reading.manifest import Manifest, as_map, as_text
from resources.reading.polarity import SIGNALS
from resources.reading.profiles import Profile
from resources.reading.verdicts.clues import Clue, Place, Reach, is_past, is_run, message_in
from resources.reading.verdicts.readiness import (
    FLAGS,
    expectation,
    fraction,
    readiness,
    unavailable,
)
from resources.reading.vocabulary import Signal, opens_with_error, prose_sense, sense, split

Reader = Callable[[Place, Any], Clue | None]

_PHASES = frozenset(
    {"compliant", "condition", "health", "phase", "result", "stage", "state", "status", "verdict"}
)
_QUALIFIERS = frozenset({"current", "display", "health", "overall", "printable", "summary"})
_ERRORS = frozenset({"err", "error", "errors", "failure", "problems"})
_TALLIES = frozenset({"attempts", "last", "retries", "runs", "total"})
# Words that mean this much only as a whole phase.
_BARE_PHASES = {"disabled": Signal.PAUSED, "open": Signal.GOOD, "shutdown": Signal.PAUSED}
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
def _reader(key: Any) -> Reader | None:
    if key in _BY_NAME:
        return _BY_NAME[key]
    words = split(key) if isinstance(key, str) else ()
    if not words or words[0] in ("desired", "expected", "previous", "target"):
        return None
    if words[-1] in _PHASES:
        return _phase if _QUALIFIERS.issuperset(words[:-1]) else _part
    if words[-1] in _ERRORS or (words[-1] in ("message", "reason") and _ERRORS & set(words)):
        return _error
    if len(words) < 4 and {"ready", "available"} & set(words):
        return readiness
    if "failed" in words and len(words) < 4 and _TALLIES.isdisjoint(words):
        return _failures
    return fraction if words[-1] == "replicas" else None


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
    signal = _BARE_PHASES.get(word.lower()) or sense(word)
    if signal is Signal.CALM:
        return Signal.SILENT
    if signal is Signal.UNMET and prose_sense(message_in(place.holder)) is Signal.BUSY:
        return Signal.BUSY
    if word.lower() == "running" and len(place.trail) == 1 and is_run(place.holder):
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


def _message(place: Place, value: Any) -> Clue | None:
    """A controller may leave its phase as it was, and put the error beside it."""
    if len(place.trail) == 1 and opens_with_error(as_text(value)):
        return place.clue(Signal.FAILED, "Error", Reach.HINT)
    return None


def _failures(place: Place, value: Any) -> Clue | None:
    # A bare `failed` counts past attempts, where failedTasks names what is failing now.
    counted = place.key != "failed" and type(value) in (int, list) and bool(value)
    return place.clue(Signal.UNMET, "Failed", Reach.HINT) if counted or value is True else None


def _state(place: Place, value: Any) -> Clue | None:
    """A phase written as a flag, such as `degraded: true`."""
    if value is True and len(place.trail) == 1:
        return place.clue(sense(place.key), place.key.title(), Reach.WHOLE)
    return None


def _fact(place: Place, value: Any) -> Clue | None:
    """Little to go on, but all that some statuses say."""
    quiet = len(place.trail) == 1 and prose_sense(message_in(place.holder)) is Signal.SILENT
    if quiet and (value is True or value == "True"):
        return place.clue(Signal.GOOD, place.key.title(), Reach.PAST)
    return None


def _waiting(place: Place, value: Any) -> Clue | None:
    """A container's state, copied from its Pod."""
    reason = as_text(as_map(value).get("reason"))
    if sense(reason) is Signal.FAILED:
        return place.clue(Signal.FAILED, reason, Reach.PART, message_in(value))
    return None


def _starting(place: Place, value: Any) -> Clue | None:
    """Names the workloads that are not ready yet."""
    return place.clue(Signal.BUSY, "Starting", Reach.PART) if value else None


_BY_NAME: dict[str, Reader] = {
    **dict.fromkeys(FLAGS, readiness),
    **dict.fromkeys(("active", "created", "mounted", "registered"), _fact),
    **dict.fromkeys(("degraded", "stalled", "unhealthy"), _state),
    **dict.fromkeys(("hibernated", "paused", "suspended"), _state),
    **{
        f"{wish}{noun}": expectation
        for wish in ("desired", "expected")
        for noun in ("Instances", "Members", "Nodes", "Replicas")
    },
    "message": _message,
    "starting": _starting,
    "unavailableReplicas": unavailable,
    "waiting": _waiting,
}

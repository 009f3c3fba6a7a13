"""What the plain fields of a status say: phases, errors, flags and counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

from resources.reading import lexicon as known
from resources.reading.conditions import Trail, path_of
from resources.reading.manifest import Manifest, as_text, dig
from resources.reading.polarity import SIGNALS
from resources.reading.profiles import Profile
from resources.reading.vocabulary import Signal, prose_sense, sense, split


class Reach(IntEnum):
    """How much a field speaks for."""

    WHOLE = 0  # status.phase
    PART = 1  # status.members[0].health
    HINT = 2  # status.lastError, which a success may have left standing
    PAST = 3  # status.lastBackup.phase


@dataclass(slots=True)
class Clue:
    signal: Signal
    reason: str
    told: str  # the controller's words, if any
    fact: str  # ours
    trail: Trail
    reach: Reach


@dataclass(slots=True)
class Place:
    """A field, with the map that holds it."""

    manifest: Manifest
    profile: Profile
    trail: Trail
    holder: Manifest
    key: str

    def clue(
        self, signal: Signal, reason: str, reach: Reach, told: str = "", fact: str = ""
    ) -> Clue:
        trail = (*self.trail, self.key)
        if len(trail) > 2 and not all(_reader(step) is _phase for step in self.trail):
            reach = max(reach, Reach.PART)
        if any(map(is_past, self.trail)):
            reach = Reach.PAST
        fact = fact or f"{path_of(trail)[1:]} is {_shown(self.holder[self.key])}."
        return Clue(signal, reason, told or message_in(self.holder), fact, trail, reach)


_PHASES = frozenset({"phase", "state", "status", "health", "result", "robustness"})
_QUALIFIERS = frozenset({"current", "overall", "printable", "display", "health", "summary"})
_ERRORS = frozenset({"error", "errors", "err", "failure"})
_FLAGS = frozenset({"ready", "healthy", "available", "succeeded", "synced", "valid", "accepted"})
_NOT_NOW = frozenset({"last", "previous", "prev", "history", "desired", "target", "expected"})
_MESSAGES = ("message", "errorMessage", "failureMessage", "phaseReason", "reason", "description")
_STARTS = ("startedAt", "startTime", "startTimestamp")
_FRACTION = re.compile(r"(\d{1,9}) ?/ ?(\d{1,9})", re.ASCII)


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


def message_in(holder: Manifest) -> str:
    return next(filter(None, map(as_text, map(holder.get, _MESSAGES))), "")


def is_past(step: str | int) -> bool:
    """Whether a key holds what is over or merely wished for."""
    return isinstance(step, str) and not _NOT_NOW.isdisjoint(split(step))


@lru_cache(maxsize=8192)
def _reader(key: Any) -> Callable[[Place, Any], Clue | None] | None:
    """How to read a field, to judge by its name."""
    words = split(key) if isinstance(key, str) else ()
    if not words or words[0] in ("desired", "target", "expected", "previous"):
        return None
    if words[-1] in _PHASES:
        return _phase if _QUALIFIERS.issuperset(words[:-1]) else _part
    if words[-1] in _ERRORS or (words[-1] in ("message", "reason") and _ERRORS & set(words)):
        return _error
    if (
        key in _FLAGS
        or key == "readyToUse"
        or (len(words) < 4 and {"ready", "available"} & {*words})
    ):
        return _readiness
    if "failed" in words and len(words) < 4:
        return _failures
    if key == "unavailableReplicas":
        return _unavailable
    return _starting if key == "starting" else None


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)[:200]


def _phase(place: Place, value: Any, reach: Reach = Reach.WHOLE) -> Clue | None:
    if type(value) is not str and type(value) is not int:
        return None
    word = str(value)
    if word in place.profile.phases:
        signal = SIGNALS[place.profile.phases[word]]
    else:
        signal = sense(word)
        if signal is Signal.CALM:
            signal = Signal.PAUSED if word.lower() == "disabled" else Signal.SILENT
        elif signal is Signal.UNMET and prose_sense(message_in(place.holder)) is Signal.BUSY:
            signal = Signal.BUSY
        # What records its start is a run, which will end. A service is Running for good.
        elif word.lower() == "running" and any(map(place.holder.get, _STARTS)):
            signal = Signal.BUSY
    if signal is Signal.SILENT:
        return None
    is_word = len(word) <= 60 and not word.isdecimal()
    return place.clue(signal, word if is_word else signal.title(), reach)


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
        text = message_in(place.holder)
    reach = Reach.HINT if is_past(place.key) or len(place.trail) > 1 else Reach.WHOLE
    return place.clue(Signal.FAILED, reason if reason.isalnum() else "Error", reach, text)


def _failures(place: Place, value: Any) -> Clue | None:
    if value is True or (type(value) is int and value > 0):
        return place.clue(Signal.FAILED, "Failed", Reach.HINT)
    return None


def _unavailable(place: Place, value: Any) -> Clue | None:
    """Where no replica is ready, Go leaves that count out, and only this one tells."""
    if type(value) is int and value > 0 and not place.holder.get("availableReplicas"):
        return place.clue(Signal.SHORT, "NotAllReady", Reach.WHOLE)
    return None


def _starting(place: Place, value: Any) -> Clue | None:
    return place.clue(Signal.BUSY, "Starting", Reach.PART) if value else None


def _readiness(place: Place, value: Any) -> Clue | None:
    flag = str(value).lower() if isinstance(value, bool | str) else ""
    if flag in ("true", "false"):
        reach = Reach.WHOLE if place.key in _FLAGS or place.key == "readyToUse" else Reach.PAST
        name = place.key[0].upper() + place.key[1:]
        if flag == "true":
            return place.clue(Signal.GOOD, name, reach)
        signal = Signal.FAILED if place.key in known.ESSENTIAL else Signal.SHORT
        return place.clue(signal, f"Not{name}", reach)
    if fraction := _FRACTION.fullmatch(flag):
        return _count(place, int(fraction[1]), int(fraction[2]))
    if type(value) is int and (wanted := _wanted(place)) is not None:
        return _count(place, value, wanted)
    return None


def _wanted(place: Place) -> int | None:
    """The count that goes with one such as readyMembers: desiredMembers, or members."""
    rest = [word for word in split(place.key) if word not in ("ready", "available", "number")]
    noun = "".join(map(str.title, rest or ["replicas"]))
    plain = noun[0].lower() + noun[1:]
    get = place.holder.get
    counts = (
        get(f"desired{noun}"),
        get(f"expected{noun}"),
        dig(place.manifest, "spec", plain) if len(place.trail) == 1 else None,
        get(plain),
        get(f"total{noun}"),
        *(() if rest else map(get, ("desired", "desiredNumberScheduled", "total", "size"))),
    )
    return next((count for count in counts if type(count) is int), None)


def _count(place: Place, ready: int, wanted: int) -> Clue:
    fact = f"{ready} of {wanted} are ready."
    if ready < wanted:
        return place.clue(Signal.SHORT, "NotAllReady", Reach.WHOLE, fact=fact)
    updated = place.holder.get("updatedReplicas")
    total = place.holder.get("replicas")
    total = max(total, wanted) if type(total) is int else wanted
    if type(updated) is int and 0 < updated < total:
        fact = f"{updated} of {total} are updated."
        return place.clue(Signal.SHORT, "NotAllUpdated", Reach.WHOLE, fact=fact)
    return place.clue(Signal.GOOD, "AllReady", Reach.WHOLE, fact=fact)

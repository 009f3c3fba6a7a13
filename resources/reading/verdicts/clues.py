"""What one plain field says, and for how much of the object it speaks."""

from dataclasses import dataclass
from enum import IntEnum

from resources.reading.conditions import Trail, path_of
from resources.reading.manifest import Manifest, as_text
from resources.reading.profiles import Profile
from resources.reading.vocabulary import Signal, split


class Reach(IntEnum):
    WHOLE = 0  # status.phase
    PART = 1  # status.members[0].health
    HINT = 2  # status.lastError or a failed lastBackup, which a success may have left standing
    PAST = 3  # status.history[0].phase, heard only if nothing else speaks


@dataclass(slots=True)
class Clue:
    signal: Signal
    reason: str
    told: str  # the controller's words, if any
    fact: str  # ours
    trail: Trail
    reach: Reach


_NOT_NOW = frozenset(
    {"events", "history", "last", "prev", "previous", "recent"} | {"desired", "expected", "target"}
)
# `status.health.status` is as much the object's own as `status.health`.
_WRAPPERS = ("status", "state", "phase", "health", "summary")
_STARTS = ("startedAt", "startTime", "startTimestamp")
_MESSAGES = ("message", "errorMessage", "failureMessage", "phaseReason", "reason", "description")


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
        if len(trail) > 2 and not all(step in _WRAPPERS for step in self.trail):
            reach = Reach.PAST if any(map(is_past, self.trail)) else max(reach, Reach.PART)
        if reach is Reach.PAST and signal is Signal.FAILED and str(trail[1]).startswith("last"):
            reach = Reach.HINT
        if not fact:
            value = self.holder[self.key]
            shown = "not empty" if isinstance(value, list | dict) else str(value)[:200]
            fact = f"{path_of(trail)[1:]} is {shown.lower() if type(value) is bool else shown}."
        return Clue(signal, reason, told or message_in(self.holder), fact, trail, reach)


def message_in(holder: Manifest) -> str:
    return next(filter(None, map(as_text, map(holder.get, _MESSAGES))), "")


def is_past(step: str | int) -> bool:
    """Whether a key holds what is over or merely wished for."""
    return isinstance(step, str) and not _NOT_NOW.isdisjoint(split(step))


def is_run(status: Manifest) -> bool:
    """What records its start is a run, which will end. A service is Running for good."""
    return any(map(status.get, _STARTS))

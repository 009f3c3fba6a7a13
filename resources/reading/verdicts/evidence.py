"""What one condition or field says, and for how much of the object it speaks."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from resources.reading.field_paths import Trail
from resources.reading.manifest import Manifest
from resources.reading.verdicts.classify.words import Role, Signal, split
from resources.reading.verdicts.extract import StatusCondition, text_in

_NOT_NOW = frozenset(
    {"events", "history", "last", "prev", "previous", "recent"} | {"desired", "expected", "target"}
)
_MESSAGES = ("message", "errorMessage", "failureMessage", "reason")


class Reach(IntEnum):
    WHOLE = 0  # status.phase, status.conditions
    PART = 1  # status.members[0].health
    HINT = 2  # status.lastError or a failed lastBackup, which a success may have left standing
    PAST = 3  # status.history[0].phase


@dataclass(slots=True)
class Evidence:
    signal: Signal
    reach: Reach
    reason: str
    message: str  # the controller's words, if any
    trail: Trail
    holder: Manifest  # the condition, or the map that holds the field
    fact: str = ""  # our words, where the field and its value would not do
    condition: StatusCondition | None = None
    role: Role | None = None  # of a condition
    outdated: bool = False  # a condition that describes an older generation


def message_in(holder: Manifest) -> str:
    for key in _MESSAGES:
        if key in holder and (message := text_in(holder[key])):
            return message
    return ""


@lru_cache(maxsize=4096)
def is_past(step: str | int) -> bool:
    """Whether a key holds what is over or merely wished for."""
    return isinstance(step, str) and not _NOT_NOW.isdisjoint(split(step))


def has_start(status: Manifest) -> bool:
    """What records its start is a run, which will end. A service is Running for good."""
    return any(map(status.get, ("startedAt", "startTime", "startTimestamp")))

"""A verdict with its evidence."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Verdict(StrEnum):
    """The worst first."""

    DEGRADED = "degraded"
    PROGRESSING = "progressing"
    TERMINATING = "terminating"
    UNKNOWN = "unknown"
    SUSPENDED = "suspended"
    HEALTHY = "healthy"
    NONE = "none"


# Verdicts that become a problem only when they last.
WAITING = (Verdict.PROGRESSING, Verdict.TERMINATING, Verdict.UNKNOWN)


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    reason: str
    message: str
    field: str  # the path that decided it
    since: datetime | None = None  # only if the manifest proves when this verdict began
    deadline: datetime | None = None

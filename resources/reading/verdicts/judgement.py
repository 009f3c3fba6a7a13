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
    rule: str = ""  # the name of the rule that decided
    # The controller has reported an outcome, so the other objects of the kind should get one too.
    reported: bool = False
    # It has none. Whether that is a fault depends on the profile and the kind's other objects.
    missing: bool = False
    promise: str = ""  # a sentence for the time when the deadline has passed
    finished_at: datetime | None = None  # of a run
    series: str = ""  # equal for runs of which a later one replaces an earlier

"""How long an object has had its verdict, and whether it has recovered from a problem."""

from datetime import datetime, timedelta
from typing import Any

from resources.models import Resource
from resources.reading.pipeline import Reading
from resources.reading.problems import Trouble
from resources.reading.verdicts import Verdict

NO_SPELL = {"problem_reason": "", "problem_since": None, "recovered_at": None}


def since(
    old: Resource | None, new: Reading, edited_at: datetime | None, now: datetime
) -> tuple[datetime, bool]:
    """When the verdict began, and whether the manifest proves that. If not, it may be older."""
    verdict, proven = new.judgement.verdict, new.judgement.since
    # A condition's transition time moves only when True and False flip. After an edit of a failing
    # object, "Ready=False, Updating" still has the time of the failure, and would look stuck.
    edit = max(filter(None, (edited_at, new.held_since)), default=None)
    if proven and not (verdict is Verdict.PROGRESSING and edit and proven < edit):
        return min(proven, now), True
    if old and old.verdict is verdict:
        return old.since, old.since_exact
    return (now if old else min(new.held_since or now, now)), False


def recovery(
    old: Resource | None, verdict: Verdict, now: datetime, stuck_after: timedelta, reread: bool
) -> dict[str, Any]:
    if old is None:
        return NO_SPELL
    reason, began, recovered = old.problem_reason, old.problem_since, old.recovered_at
    if reread:
        # What new rules call well has not recovered: it was no problem.
        if not recovered and verdict is not old.verdict:
            return NO_SPELL
    elif old.assessment.trouble(now, stuck_after) in (Trouble.DEGRADED, Trouble.STUCK):
        # A spell goes on through "progressing", on the way from degraded to healthy.
        began = began if began and not recovered else old.since
        reason, recovered = old.warning_reason or old.reason, None
    if began and not recovered and verdict is Verdict.HEALTHY:
        recovered = now
    return {"problem_reason": reason, "problem_since": began, "recovered_at": recovered}

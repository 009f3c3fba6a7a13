"""How long an object has had its verdict, and whether it has recovered from a problem."""

from datetime import datetime, timedelta
from typing import Any

from resources.models import Resource
from resources.reading.verdicts import WAITING, Judgement, Verdict


def since(
    old: Resource | None, judgement: Judgement, edited_at: datetime | None, now: datetime
) -> dict[str, Any]:
    proven = judgement.since
    # A condition's transition time moves only when True and False flip. After an edit of a failing
    # object, "Ready=False, Updating" still has the time of the failure, and would look stuck.
    if judgement.verdict is Verdict.PROGRESSING and proven and edited_at and proven < edited_at:
        proven = None
    if proven:
        return {"since": min(proven, now), "since_exact": True}
    if old and old.verdict is judgement.verdict:
        return {"since": old.since, "since_exact": old.since_exact}
    return {"since": now, "since_exact": False}


def recovery(
    old: Resource | None, verdict: Verdict, now: datetime, stuck_after: timedelta
) -> dict[str, Any]:
    if old is None:
        return {"problem_reason": "", "problem_since": None, "recovered_at": None}
    reason, began, recovered = old.problem_reason, old.problem_since, old.recovered_at
    stuck = old.verdict in WAITING and now - old.since > stuck_after
    if old.verdict is Verdict.DEGRADED or stuck:
        # A spell goes on through "progressing", on the way from degraded to healthy.
        reason, began, recovered = old.reason, began if began and not recovered else old.since, None
    if began and not recovered and verdict is Verdict.HEALTHY:
        recovered = now
    return {"problem_reason": reason, "problem_since": began, "recovered_at": recovered}

"""Takes, snoozes and releases problems."""

from datetime import timedelta

from dashboard.access.viewers import Viewer
from dashboard.triage.models import Action, Claim
from resources.models.batches import batches
from resources.models.writes import writing
from resources.queries.errors import BadQuery, NotFound
from resources.queries.problems import Problems

MAX_NOTE = 500
MAX_SNOOZE = timedelta(days=90)
GONE = "That problem is no longer there. It may have recovered, or changed its cause."


def claim(
    viewer: Viewer,
    problems: Problems,
    cause: str,
    action: Action,
    note: str = "",
    duration: timedelta | None = None,
) -> int:
    """Applies to the present members that `problems` has. Returns how many they are."""
    if len(note) > MAX_NOTE:
        raise BadQuery(f"The note has {len(note)} characters. Keep it to {MAX_NOTE}.")
    until = None
    if action is Action.SNOOZE:
        if duration is None or not timedelta() < duration <= MAX_SNOOZE:
            raise BadQuery(
                f"A snooze needs a length such as 4h, of at most {MAX_SNOOZE.days} days."
            )
        until = problems.now + duration
    ids = list(problems.members(cause).values_list("id", flat=True))
    if not ids:
        raise NotFound(GONE)
    values = {"cause": cause, "person": viewer.person, "name": viewer.name, "note": note}
    values |= {"at": problems.now, "until": until}
    for batch in batches(ids):
        with writing():
            if action is Action.RELEASE:
                Claim.objects.filter(resource__in=batch).delete()
            else:
                Claim.objects.bulk_create(
                    [Claim(resource_id=pk, **values) for pk in batch],
                    update_conflicts=True,
                    unique_fields=["resource"],
                    update_fields=list(values),
                )
    return len(ids)

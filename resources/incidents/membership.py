"""Puts problems into incidents by the keys of their roots, and merges and closes incidents."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime

from django.db.models import Exists, Max, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce

from resources.incidents.problems import Plan, Values
from resources.models import Incident, Problem
from resources.models.batches import batches
from resources.models.incidents import CLOSE_AFTER
from resources.models.writes import insert, update
from resources.reading.manifest import FOREVER


def carry_out(plan: Plan, now: datetime) -> None:
    update(Problem, [{"ended_at": now, "id": pk} for pk in plan.ended])
    update(Problem, plan.held)
    ids, made = _incidents_of({key for _, key, _ in plan.problems})
    added, changed = [], []
    moves: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for values, key, old in plan.problems:
        row = values | {"incident_id": ids[key]}
        # What had recovered comes back as the same problem only within the same incident.
        if old and (old.ended_at == FOREVER or old.incident_id == ids[key]):
            changed.append(row | {"id": old.id})
            if old.incident_id != ids[key]:
                moves[old.incident_id][ids[key]] += 1
        else:
            added.append(row | {"began_at": now} if old else row)
    _forget_earlier_spells([row for row in added if row["incident_id"] not in made])
    insert(Problem, added)
    update(Problem, changed)
    merged: dict[int, int] = {}
    for left, targets in sorted(moves.items()):
        target = targets.most_common(1)[0][0]
        while target in merged:
            target = merged[target]
        if left not in merged and target != left and _has_moved_whole(left):
            merged[max(left, target)] = _merge(left, target, made)


def close_incidents(now: datetime) -> None:
    members = Problem.objects.filter(incident=OuterRef("pk"))
    over = Incident.objects.filter(closed_at=None).exclude(
        Exists(members.filter(ended_at__gt=now - CLOSE_AFTER))
    )
    last = members.values("incident").annotate(last=Max("ended_at")).values("last")
    over.update(closed_at=Coalesce(Subquery(last), Value(now)))


def _incidents_of(keys: Collection[str]) -> tuple[dict[str, int], set[int]]:
    """The open incident of each key, and the ids of those that had to be made."""

    def stored(wanted: Collection[str]) -> dict[str, int]:
        incidents = (Incident.objects.filter(key__in=some) for some in batches(list(wanted)))
        return {
            k: pk
            for one in incidents
            for k, pk in one.filter(closed_at=None).values_list("key", "id")
        }

    found = stored(keys)
    new = sorted(key for key in keys if key not in found)
    insert(Incident, [{"key": key} for key in new])
    made = stored(new)
    return found | made, set(made.values())


def _forget_earlier_spells(added: list[Values]) -> None:
    """An object is a member once, however often it fails during a long incident."""
    by_incident = defaultdict(list)
    for row in added:
        by_incident[row["incident_id"]].append(row["resource_id"])
    for incident, resources in by_incident.items():
        for some in batches(resources):
            earlier = Problem.objects.filter(resource__in=some, ended_at__lt=FOREVER)
            ids = [pk for pk, within in earlier.values_list("id", "incident") if within == incident]
            if ids:
                Problem.objects.filter(pk__in=ids).delete()


def _has_moved_whole(incident: int) -> bool:
    """One whose root has recovered is over, wherever its last members have gone."""
    members = Problem.objects.filter(incident=incident)
    return not (members.filter(depth=0).exists() or members.filter(ended_at=FOREVER).exists())


def _merge(left: int, target: int, made: Collection[int]) -> int:
    """The older id goes on, so that an open page or a notice stays with its incident."""
    kept, gone = sorted((left, target))
    (key,) = Incident.objects.filter(pk=target).values_list("key", flat=True)
    Problem.objects.filter(incident=gone).update(incident=kept)
    Incident.objects.filter(pk=kept).update(key=key)
    Incident.objects.filter(merged_into=gone).update(merged_into=kept)
    if gone in made:
        Incident.objects.filter(pk=gone).delete()
    else:
        Incident.objects.filter(pk=gone).update(merged_into=kept, closed_at=FOREVER, key="")
    return kept

"""Turns what queries return into the parts of a bundle, field by field."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from dashboard.audit import bundle
from dashboard.audit.rights import Need
from dashboard.pages.object_sections import findings_of
from dashboard.triage.lists import TriageGroup
from resources.queries.history import HistoryEntry
from resources.queries.objects import Found, RemoteCluster, Surroundings
from resources.queries.problems import Recovery
from resources.queries.related import Related
from resources.queries.rows import Row
from resources.reading.conditions import Condition
from resources.reading.manifest import Manifest
from resources.reading.problems import ALL_WELL
from resources.reading.sections import Remote

S = TypeVar("S", bound=bundle.Stored)


def picked(model: type[S], source: object, **given: Any) -> S:
    """The model's fields: those that are given, and the others from attributes of their names."""
    rest = {name: getattr(source, name) for name in _fields(model) if name not in given}
    return model.model_validate(rest | given, from_attributes=True, by_alias=False, by_name=True)


@cache
def _fields(model: type[bundle.Stored]) -> tuple[str, ...]:
    return tuple(model.model_fields)


def revision(entry: HistoryEntry, manifest: Manifest) -> bundle.Revision:
    return picked(bundle.Revision, entry, previous_verdict=entry.previous, object=manifest)


class Freezer:
    """Notes each place that a frozen row comes from."""

    def __init__(self, members: Sequence[Row]) -> None:
        self._numbers = {row.id: number for number, row in enumerate(members)}
        self.needs: set[Need] = set()
        self.outsiders: dict[int, Row] = {}  # of which only a row is held

    def row(self, row: Row) -> bundle.Row:
        kind, number = row.kind, self._numbers.get(row.id)
        self.needs.add(Need(kind.cluster, kind.group, row.namespace))
        if number is None:
            self.outsiders[row.id] = row
        where = {"cluster": kind.cluster, "crd": kind.name, "kind": kind.title}
        told = None if row.assessment == ALL_WELL else row.assessment
        return picked(
            bundle.Row, row, number=number, sync_state=kind.state, assessment=told, **where
        )

    def related(self, one: Related) -> bundle.Related:
        row = one.row and self.row(one.row)
        return picked(bundle.Related, one, kind=one.title, name=one.full_name, row=row)

    def recovery(self, one: Recovery) -> bundle.Recovery:
        return bundle.Recovery(
            row=self.row(one.row), reason=one.reason, began_at=one.began, ended_at=one.ended
        )

    def group(self, item: TriageGroup, snoozed: bool) -> bundle.Group:
        return picked(
            bundle.Group,
            item.group,
            first=self._numbers[item.group.sample.id],
            clusters=sorted(kind.cluster for kind in item.group.kinds),
            began_at=item.group.began,
            snoozed=snoozed,
            root=item.root and self.related(item.root),
            claims=item.claims,
        )

    def object(self, found: Found, around: Surroundings, **past: Any) -> bundle.Object:
        """`past` is its events, history and gaps."""
        findings = findings_of(found)
        probes = [picked(bundle.Probe, probe, row=self.row(row)) for probe, row in around.probes]
        return picked(
            bundle.Object,
            findings,
            cluster=found.row.kind.cluster,
            crd=found.row.kind.name,
            object=found.manifest,
            cells=found.row.cells,
            conditions=_conditions(findings.conditions),
            probes=probes + [picked(bundle.Probe, probe, row=None) for probe in findings.probes],
            remotes=[self._remote(one, around.remotes.get(one.key)) for one in findings.remotes],
            related=[self.related(one) for one in around.related],
            root=[self.related(one) for one in around.root],
            **past,
        )

    def _remote(self, remote: Remote, there: RemoteCluster | None) -> bundle.Remote:
        if there:
            self.needs.add(Need(there.name))
        return picked(
            bundle.Remote,
            remote,
            cluster=there and there.name,
            conditions=_conditions(remote.conditions),
            row=self.row(there.record) if there and there.record else None,
        )


def _conditions(found: Sequence[Condition]) -> list[bundle.Condition]:
    return [
        picked(bundle.Condition, one, observed_generation=one.fields.get("observedGeneration"))
        for one in found
    ]

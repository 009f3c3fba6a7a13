"""Stores each kind's operator, and how it is."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.conf import settings

from resources.models import Cluster, Kind, Operator
from resources.models.workloads import ATTENDANCE, CHOICE
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.operators import (
    Attendance,
    Choice,
    Sight,
    attendance,
    choose,
    named_by,
    rule_for,
)
from resources.reading.workloads.projections import Place
from resources.reading.workloads.ranking import CustomKind, Ranking, custom_kind

Candidates = tuple[Place, ...]


@dataclass
class _Kind:
    digest: str  # of its CRD
    custom: CustomKind
    stored: Choice | None
    choice: Choice | None


class OperatorStore:
    """It remembers what is stored, so that it writes only what differs."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._kinds: dict[int, _Kind] = {}
        self._ranked: object = None
        self._stored: dict[Candidates, tuple[int, Attendance]] = {}
        for pk, text in Operator.objects.filter(cluster=cluster).values_list("id", "attendance"):
            found = ATTENDANCE.validate_json(text)
            self._stored[found.workloads] = pk, found

    @property
    def groups(self) -> set[str]:
        return {kind.custom.group for kind in self._kinds.values()}

    @property
    def places(self) -> set[Place]:
        return {place for candidates in self._chosen() for place in candidates}

    def read_kinds(self) -> None:
        kinds = Kind.objects.filter(cluster=self._cluster, removed_at=None)
        digests = dict(kinds.values_list("id", "source_digest"))
        known = {pk: one for pk, one in self._kinds.items() if digests.get(pk) == one.digest}
        for pk in digests.keys() - known.keys():
            kind = kinds.select_related("crd").get(pk=pk)
            custom = custom_kind(kind.crd.name, kind.title, kind.crd_manifest())
            choice = CHOICE.validate_json(kind.choice) if kind.choice else None
            known[pk], self._ranked = _Kind(digests[pk], custom, choice, choice), None
        self._kinds = known

    def rank(self, index: WorkloadIndex, roles_are_read: bool) -> None:
        if self._ranked == (state := (index.rights_version, roles_are_read)):
            return
        self._ranked, ranking = state, Ranking(index)
        for kind in self._kinds.values():
            if rule := rule_for(settings.OPERATORS, self._cluster.slug, kind.custom.name):
                kind.choice = named_by(rule, index, kind.choice)
            elif roles_are_read:
                kind.choice = choose(kind.custom, ranking, index, kind.choice)
            elif kind.choice and not kind.choice.score:
                kind.choice = None

    def attendances(self, sight: Sight) -> dict[Candidates, Attendance]:
        earlier = {places: found for places, (_, found) in self._stored.items()}
        return {places: attendance(places, sight, earlier.get(places)) for places in self._chosen()}

    def differs(self, found: Mapping[Candidates, Attendance]) -> bool:
        stored = {places: one for places, (_, one) in self._stored.items()}
        return found != stored or any(kind.choice != kind.stored for kind in self._kinds.values())

    def write(self, found: Mapping[Candidates, Attendance]) -> None:
        """Call it within `writing()`. If that fails, this store is of no further use."""
        for places, new in found.items():
            pk, old = self._stored.get(places, (None, None))
            if new != old:
                text = ATTENDANCE.dump_json(new).decode()
                row = Operator(pk, self._cluster.pk, new.state.value, text)
                row.save()
                self._stored[places] = row.pk, new
        for pk, kind in self._kinds.items():
            if (choice := kind.choice) != kind.stored:
                Kind.objects.filter(pk=pk).update(
                    operator=choice and self._stored[choice.places][0],
                    choice=choice and CHOICE.dump_json(choice).decode(),
                )
                kind.stored = choice
        for places in self._stored.keys() - found.keys():
            pk, _ = self._stored.pop(places)
            Kind.objects.filter(operator=pk).update(choice=None)
            Operator.objects.filter(pk=pk).delete()

    def _chosen(self) -> set[Candidates]:
        return {kind.choice.places for kind in self._kinds.values() if kind.choice}

"""Keeps the projection of each built-in object in a dump, from its newest copy."""

from collections.abc import Iterable
from datetime import UTC, datetime

from resources.reading.manifest import Manifest
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import LEASE, BuiltIn
from resources.reading.workloads.projections import Place, Projection, project
from resources.sources.files.identity import newness
from resources.sources.files.manifests import plain_copy


class BuiltInObjects:
    def __init__(self) -> None:
        self._newest: dict[Place, tuple[list[int], Projection]] = {}

    def add(self, kind: BuiltIn, manifest: Manifest) -> None:
        # In a dump, every Lease has stopped being renewed.
        if kind is not LEASE:
            found, age = project(kind, plain_copy(manifest)), newness(manifest)
            if found.place not in self._newest or age >= self._newest[found.place][0]:
                self._newest[found.place] = age, found

    def index(self, events: Iterable[Manifest]) -> WorkloadIndex:
        index, now = WorkloadIndex(), datetime.now(UTC)
        for _, found in self._newest.values():
            index.put(found)
        for event in events:
            index.note(event, now)
        return index

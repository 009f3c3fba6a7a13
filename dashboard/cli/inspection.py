"""Goes through dumps or clusters for `kindsight check`."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dashboard.cli import dumps
from dashboard.cli.evidence import Evidence
from dashboard.cli.failures import Failure
from dashboard.cli.findings import Judged, Unchecked, judged
from dashboard.cli.meter import meter
from dashboard.cli.terminal import warn
from resources.reading.definition import is_excluded
from resources.reading.manifest import Manifest, as_text, dig
from resources.reading.pipeline import Reader, Rules
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import BUILT_IN
from resources.reading.workloads.notes import unread_note
from resources.reading.workloads.operators import OperatorRule, Sight
from resources.sources.files import DumpedKind, DumpError, read_dumps

if TYPE_CHECKING:
    from resources.sources.cluster import KindSnapshot, Target

Results = Iterator[Judged | Unchecked]
Warnings = Mapping[str, Sequence[Manifest]]


@dataclass(frozen=True)
class Inspection:
    rules: Rules
    exclude: Sequence[str]
    now: datetime
    operators: Sequence[OperatorRule]
    with_workloads: bool

    def of_files(self, paths: Sequence[str]) -> Results:
        try:
            dump, notes = dumps.read(paths, self.exclude)
        except DumpError as error:
            # The other paths still count. Standard input cannot be read a second time.
            broken = _errors_by_path(paths) if len(paths) > 1 and "-" not in paths else {}
            yield from (Unchecked(None, None, str(one)) for one in broken.values() or [error])
            if broken and (whole := [path for path in paths if path not in broken]):
                yield from self.of_files(whole)
            return
        for note in notes:
            warn(note)
        for one in dump.unread:
            yield Unchecked(one.cluster, one.crd, self.rules.redactor.text(one.error))
        # A kubectl that failed writes nothing, or an empty List, and that must not pass.
        if not (dump.kinds or dump.events or dump.unread or any(dump.skipped_objects.values())):
            yield Unchecked(
                None,
                None,
                f"There are no custom resources to check in {', '.join(paths)}; "
                "give files that `kubectl get KIND -o yaml` wrote.",
            )
        warnings = _warnings_by_uid(dump.events)
        none = self._evidence("", WorkloadIndex(), whole=False)
        own = self._evidence("", dump.workloads, whole=False) if self.with_workloads else none
        for kind in dump.kinds:
            around = warnings, none if kind.cluster else own
            yield from self._of_kind(
                kind.cluster or None, kind, kind.objects, around, kind.last_known
            )

    def of_clusters(self) -> Results:
        from dashboard.cli.targets import targets_to_read

        try:
            targets = targets_to_read()
        except Failure as failure:
            yield Unchecked(None, None, failure.message)
            return
        asked = {namespace for target in targets for namespace in target.namespaces}
        empty, reached = set(asked), True
        for result in self._of_targets(targets):
            if isinstance(result, Judged):
                empty.discard(result.reading.namespace)
            elif result.name is None:
                reached = False
            yield result
        # A server lists a namespace that does not exist as it does an empty one.
        for namespace in sorted(empty) if reached else ():
            sentence = f"Found no custom resources in the namespace {namespace}; check its name."
            if empty == asked:
                yield Unchecked(None, None, sentence)
            else:
                warn(sentence)

    def _of_targets(self, targets: Sequence["Target"]) -> Results:
        from resources.sources.cluster import ClusterError, snapshot

        seen: set[str] = set()
        with meter() as tell:
            for target in targets:
                try:
                    around = None
                    for kind in snapshot(target):
                        around = around or self._around(target)
                        name = kind.definition.name
                        if is_excluded(name, self.exclude):
                            continue
                        tell(f"Checking {name} in {target.slug}")
                        objects = _noted(kind.objects, seen, skip_seen=target.repeats)
                        try:
                            yield from self._of_kind(target.slug, kind, objects, around)
                        except ClusterError as error:
                            yield Unchecked(target.slug, name, self.rules.redactor.text(str(error)))
                except ClusterError as error:
                    yield Unchecked(target.slug, None, self.rules.redactor.text(str(error)))

    def _around(self, target: "Target") -> tuple[Warnings, Evidence]:
        from resources.sources.cluster.snapshots import read_built_in, warning_events

        index, events = WorkloadIndex(), list(warning_events(target))
        unread = list(BUILT_IN)
        if self.with_workloads:
            errors = read_built_in(target, index)
            unread = list(errors)
            if note := unread_note(unread, all(e.status == 403 for e in errors.values())):
                warn(f"{target.slug}: {note}")
        for event in events:
            index.note(event, self.now)
        titles = [kind.title for kind in unread]
        evidence = self._evidence(target.slug, index, unread=titles, namespaces=target.namespaces)
        return _warnings_by_uid(events), evidence

    def _evidence(self, cluster: str, index: WorkloadIndex, **known: Any) -> Evidence:
        sight = Sight(index, self.now, self.rules.redactor.text, **known)
        return Evidence(cluster, sight, self.operators)

    def _of_kind(
        self,
        cluster: str | None,
        kind: "DumpedKind | KindSnapshot",
        objects: Iterable[Manifest],
        around: tuple[Warnings, Evidence],
        last_known: Container[str] = (),
    ) -> Results:
        definition, (warnings, evidence) = kind.definition, around
        reader, operator = (
            Reader(definition, {}, self.rules),
            evidence.operator(definition, kind.crd),
        )
        for item in objects:
            uid = as_text(dig(item, "metadata", "uid"))
            events, stale = warnings.get(uid, ()), uid in last_known
            one = judged(cluster, reader, item, events, self.now, stale, evidence, operator)
            yield one
            found = one.reading.judgement
            path = f"{one.reading.namespace}/{one.reading.name}".lstrip("/")
            if one.last_known:
                error = f"{path}: Only its last known state is here."
                yield Unchecked(cluster, definition.name, error)
            elif found.reason == "Unreadable":
                yield Unchecked(cluster, definition.name, f"{path}: {found.message}")


def _warnings_by_uid(events: Iterable[Manifest]) -> Warnings:
    found = defaultdict(list)
    for event in events:
        uid = as_text(dig(event, "involvedObject", "uid"))
        if uid and event.get("type") == "Warning":
            found[uid].append(event)
    return found


def _errors_by_path(paths: Sequence[str]) -> dict[str, DumpError]:
    errors = {}
    for path in paths:
        try:
            read_dumps([path])
        except DumpError as error:
            errors[path] = error
    return errors


def _noted(objects: Iterable[Manifest], seen: set[str], skip_seen: bool) -> Iterator[Manifest]:
    """A second context for one cluster adds only what the first could not see."""
    for item in objects:
        uid = str(dig(item, "metadata", "uid"))
        if not (skip_seen and uid in seen):
            seen.add(uid)
            yield item

"""Goes through dumps or clusters for `kindsight check`."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from dashboard.cli import dumps
from dashboard.cli.failures import Failure
from dashboard.cli.findings import Judged, Unchecked, judged
from dashboard.cli.meter import meter
from dashboard.cli.terminal import warn
from resources.reading.definition import Definition, is_excluded
from resources.reading.manifest import Manifest, as_text, dig
from resources.reading.pipeline import Reader, Rules
from resources.sources.files import DumpError, read_dumps

if TYPE_CHECKING:
    from resources.sources.cluster import Target

Results = Iterator[Judged | Unchecked]
Warnings = Mapping[str, Sequence[Manifest]]


@dataclass(frozen=True)
class Inspection:
    rules: Rules
    exclude: Sequence[str]
    now: datetime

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
        for kind in dump.kinds:
            yield from self._of_kind(
                kind.cluster or None, kind.definition, kind.objects, warnings, kind.last_known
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
        from resources.sources.cluster.snapshots import warning_events

        seen: set[str] = set()
        with meter() as tell:
            for target in targets:
                try:
                    warnings = None
                    for kind in snapshot(target):
                        if warnings is None:
                            warnings = _warnings_by_uid(warning_events(target))
                        name = kind.definition.name
                        if is_excluded(name, self.exclude):
                            continue
                        tell(f"Checking {name} in {target.slug}")
                        objects = _noted(kind.objects, seen, skip_seen=target.repeats)
                        try:
                            yield from self._of_kind(
                                target.slug, kind.definition, objects, warnings
                            )
                        except ClusterError as error:
                            yield Unchecked(target.slug, name, self.rules.redactor.text(str(error)))
                except ClusterError as error:
                    yield Unchecked(target.slug, None, self.rules.redactor.text(str(error)))

    def _of_kind(
        self,
        cluster: str | None,
        definition: Definition,
        objects: Iterable[Manifest],
        warnings: Warnings,
        last_known: Container[str] = (),
    ) -> Results:
        reader = Reader(definition, {}, self.rules)
        for item in objects:
            uid = as_text(dig(item, "metadata", "uid"))
            one = judged(cluster, reader, item, warnings.get(uid, ()), self.now, uid in last_known)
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

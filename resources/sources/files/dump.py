"""Sorts the manifests of a dump into kinds, CRDs and Events, and counts what it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from resources.reading.definition import Definition, define, version_priority
from resources.reading.manifest import Manifest, as_map, as_text, dig, group_of
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import built_in
from resources.sources.files.built_in import BuiltInObjects
from resources.sources.files.bundles import Bundles, Unread
from resources.sources.files.groups import guess_plural, is_custom
from resources.sources.files.identity import Distinct, is_older, make_addressable
from resources.sources.files.limits import DumpError
from resources.sources.files.manifests import plain_copy

# Fields of an events.k8s.io Event, under the names that core/v1 has for them.
_CORE_EVENT_FIELDS = {
    "regarding": "involvedObject",
    "note": "message",
    "reportingController": "reportingComponent",
    "deprecatedSource": "source",
    "deprecatedCount": "count",
    "deprecatedFirstTimestamp": "firstTimestamp",
    "deprecatedLastTimestamp": "lastTimestamp",
}


@dataclass(frozen=True)
class DumpedKind:
    definition: Definition
    crd: Manifest | None
    objects: tuple[Manifest, ...]
    # Only an audit bundle states these: the cluster, the uids of objects that were out of date,
    # each with the time when it was last confirmed, and the uids of objects that were deleted.
    cluster: str = ""
    last_known: Mapping[str, datetime | None] = field(default_factory=dict)
    deleted: frozenset[str] = frozenset()

    @property
    def confirmed_at(self) -> datetime | None:
        """If all its objects were out of date, they are older than their bundle."""
        times = self.last_known.values() if len(self.last_known) == len(self.objects) else ()
        return min(filter(None, times), default=None)


@dataclass(frozen=True)
class Dump:
    kinds: tuple[DumpedKind, ...]
    events: tuple[Manifest, ...]
    skipped_files: int
    skipped_objects: Mapping[str, int]
    duplicates: int
    renamed: tuple[str, ...]  # each as KIND NAMESPACE/NAME, by its new name
    namesakes: tuple[str, ...] = ()  # names that several uids have, in the same form
    unread: tuple[Unread, ...] = ()
    # The evidence in the built-in objects, which count as skipped all the same.
    workloads: WorkloadIndex = field(default_factory=WorkloadIndex, compare=False)
    # When it was taken, if a collector says so or the nodes' heartbeats show it.
    taken_at: datetime | None = None
    # Files that are damaged or hold a tool's error, if the reader was told to keep going.
    damaged: tuple[DumpError, ...] = ()
    # Files in which unknown text around the manifests was passed over, and files that were passed
    # over although there is a manifest among their text.
    with_other_text: tuple[str, ...] = ()
    quoting_manifests: tuple[str, ...] = ()


class Sorter:
    def __init__(self) -> None:
        # Both go by cluster, group and kind in lower case: a CRD's name cannot tell cases apart.
        self.crds: dict[tuple[str, str, str], Manifest] = {}
        self.objects: defaultdict[tuple[str, str, str], Distinct] = defaultdict(Distinct)
        self.bundles = Bundles()
        self.events = Distinct()
        self.built_in = BuiltInObjects()
        self.skipped: Counter[str] = Counter()
        self.duplicates = 0

    def add(self, manifest: Manifest, cluster: str) -> None:
        """Its `kind` and `apiVersion` must be valid."""
        kind, group = manifest["kind"], group_of(manifest["apiVersion"])
        if (group, kind) == ("apiextensions.k8s.io", "CustomResourceDefinition"):
            self.add_crd(plain_copy(manifest), cluster)
        elif kind == "Event" and group in ("", "events.k8s.io"):
            event = {_CORE_EVENT_FIELDS.get(key, key): value for key, value in manifest.items()}
            event = plain_copy({**event, "apiVersion": "v1"})
            make_addressable(as_map(event.get("involvedObject")))
            self.events.add(event)
        elif known := built_in(group, kind):
            self.built_in.add(known, manifest)
            self.skipped[kind] += 1
        # Whether it is custom may depend on a CRD that is still to come. A tool's own file, such
        # as a support bundle's version.yaml, has a kind too, but no name and no status.
        elif "." in group and {"metadata", "name", "status"} & manifest.keys():
            self.objects[cluster, group, kind.lower()].add(plain_copy(manifest))
        else:
            self.skipped[kind] += 1

    def definitions(self) -> Iterator[Definition]:
        """Of the kinds so far, apart from those of audit bundles."""
        for key in {*self.crds, *self.objects}:
            if not key[0]:
                objects = self.objects[key].copies if key in self.objects else ()
                yield _definition(self.crds.get(key), objects)

    def add_crd(self, crd: Manifest, cluster: str) -> None:
        definition = define(crd)
        key = cluster, definition.group, definition.kind.lower()
        # A Kustomize patch defines nothing, and a name with a slash could have no page.
        if not (all(key[1:]) and definition.plural) or "/" in definition.name:
            self.skipped[crd["kind"]] += 1
            return
        self.duplicates += key in self.crds
        if key not in self.crds or not is_older(crd, self.crds[key]):
            self.crds[key] = crd

    def finish(self) -> Dump:
        kinds, renamed, namesakes = [], list[str](), list[str]()
        uids = defaultdict[str, set[str]](set)
        names = {(key[0], define(crd).name) for key, crd in self.crds.items()}
        # A CRD of no cluster serves the objects of any, and is then no kind by itself.
        served = {("", group, kind) for _, group, kind in self.objects}
        for key in sorted({*self.crds.keys() - served, *self.objects}):
            cluster, distinct = key[0], self.objects[key]
            crd = self.crds.get(key) or self.crds.get(("", *key[1:]))
            objects = distinct.settle(uids[cluster])
            definition = _definition(crd, objects)
            if not crd and not is_custom(definition.group, definition.kind):
                self.skipped[definition.kind] += distinct.added
                continue
            while not crd and (cluster, definition.name) in names:  # as Setting and Settings
                definition = replace(definition, plural=f"{definition.plural}es")
            names.add((cluster, definition.name))
            self.duplicates += distinct.added - len(objects)
            kinds.append(self.as_stated(DumpedKind(definition, crd, objects, cluster)))
            renamed += [f"{definition.kind} {name}" for name in sorted(distinct.renamed)]
            namesakes += [f"{definition.kind} {name}" for name in distinct.namesakes()]
        all_events = self.events.settle(uids[""])
        self.duplicates += self.events.added - len(all_events)
        groups = {kind.definition.kind: kind.definition.group for kind in kinds}
        events = tuple(event for event in all_events if self.is_about_custom(event, groups))
        self.skipped += Counter(Event=len(all_events) - len(events))
        return Dump(
            kinds=tuple(kinds),
            events=events,
            skipped_files=0,
            skipped_objects=dict(self.skipped),
            duplicates=self.duplicates,
            renamed=tuple(renamed),
            namesakes=tuple(namesakes),
            unread=tuple(dict.fromkeys(self.bundles.unread)),
            workloads=self.built_in.index(all_events),
        )

    def as_stated(self, kind: DumpedKind) -> DumpedKind:
        """With what the bundles say of its objects."""
        keys = [(kind.cluster, manifest["metadata"]["uid"]) for manifest in kind.objects]
        last_known, deleted = self.bundles.last_known, self.bundles.deleted
        return replace(
            kind,
            last_known={key[1]: last_known[key] for key in keys if key in last_known},
            deleted=frozenset(key[1] for key in keys if key in deleted),
        )

    def is_about_custom(self, event: Manifest, groups: Mapping[str, str]) -> bool:
        kind = as_text(dig(event, "involvedObject", "kind"))
        api_version = dig(event, "involvedObject", "apiVersion")  # Some controllers leave it out.
        group = group_of(api_version) if api_version else groups.get(kind, "")
        return ("", group, kind.lower()) in self.crds or is_custom(group, kind)


def _definition(crd: Manifest | None, objects: tuple[Manifest, ...]) -> Definition:
    """The kind at the version that most of its objects have."""
    versions = Counter(manifest["apiVersion"].rpartition("/")[2] for manifest in objects)
    ranked = tuple(sorted(versions, key=version_priority))
    version = max(ranked, key=versions.__getitem__, default="")
    if crd:
        definition = define(crd, version)
        return replace(definition, version=version or definition.version)
    group, kind = group_of(objects[0]["apiVersion"]), objects[0]["kind"]
    namespaced = any(manifest["metadata"].get("namespace") for manifest in objects)
    return Definition(group, version, kind, guess_plural(kind), namespaced, served=ranked)

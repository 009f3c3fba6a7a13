"""One object, with all that its page shows."""

from dataclasses import dataclass
from datetime import datetime

import orjson
from django.conf import settings
from django.db.models import Q

from resources.models import Cluster, Kind, Resource, Revision
from resources.queries.columns import TableColumn, merge_columns
from resources.queries.coverage import caveats_at
from resources.queries.errors import NotFound
from resources.queries.filters import Filters
from resources.queries.related import Neighbours, Related, Relation
from resources.queries.roots import trace_roots
from resources.queries.rows import Row, narrow, to_row, to_rows, visible_rows
from resources.queries.scope import Scope
from resources.reading.definition import Definition
from resources.reading.manifest import Manifest
from resources.reading.profiles import Profile
from resources.reading.references import find_references
from resources.reading.sections import Probe, probe_of, remote_statuses


@dataclass(frozen=True)
class Address:
    cluster: str
    crd: str
    namespace: str  # empty for a cluster-scoped object
    name: str
    uid: str = ""  # an earlier object of that name
    at: datetime | None = None
    revision: int | None = None


@dataclass(frozen=True)
class Found:
    row: Row  # its cells are those of `columns`
    manifest: Manifest
    definition: Definition
    columns: list[TableColumn]
    at: datetime | None  # the time that it shows, if that is not now
    caveats: list[str]
    context: str  # of the kubeconfig


@dataclass(frozen=True)
class RemoteCluster:
    name: str
    record: Row | None  # the authoritative record there


@dataclass(frozen=True)
class Surroundings:
    related: list[Related]
    root: list[Related]  # the steps to the likely root of its trouble
    probes: list[tuple[Probe, Row]]  # of the probe objects that it owns
    remotes: dict[str, RemoteCluster]  # by the key of a remote status
    namesakes: list[Row]  # other objects that have had its name, newest first


def profile_of(definition: Definition) -> Profile:
    profile: Profile = settings.PROFILES.of(definition.group, definition.kind)
    return profile


def find_object(scope: Scope, address: Address, now: datetime) -> Found:
    """The live object of that name or, if there is none, the last one deleted."""
    absent = f"There is no {address.crd} named {address.name} there."
    kinds = Filters(clusters=(address.cluster,), crds=(address.crd,)).kinds(scope, now)
    if not kinds or not scope.covers(
        address.cluster, address.crd.partition(".")[2], address.namespace
    ):
        raise NotFound(absent)
    (state,) = kinds.values()
    kind = Kind.objects.select_related("crd", "cluster").get(pk=state.id)
    named = _named(kind.crd_id, kind.pk, address.namespace, address.name)
    named &= Q(uid=address.uid) if address.uid else Q()
    rows = Resource.objects.filter(scope.rows(), named)
    if address.revision is not None:
        rows = Revision.objects.filter(resource__in=rows, pk=address.revision)
    elif address.at:
        rows = visible_rows(scope, address.at, deleted=True).filter(resource__in=rows)
    stored = rows.select_related("body").order_by("deleted", "-deleted_at", "-id").first()
    at = stored.at if stored and address.revision is not None else address.at
    caveats = caveats_at(scope, [state], at) if at and address.revision is None else []
    if stored is None:
        if not at and not state.trusted:
            caveats = [f"The kind is {state.state}, so it may exist all the same."]
        raise NotFound(" ".join([absent, *caveats]))
    columns = merge_columns([kind.columns])
    positions = [column.position for column in columns if column.position is not None]
    return Found(
        row=to_row(stored, state, positions),
        manifest=orjson.loads(stored.body.manifest),
        definition=kind.definition(kind.crd_manifest()),
        columns=columns,
        at=at,
        caveats=caveats,
        context=kind.cluster.context,
    )


def surroundings(scope: Scope, found: Found, now: datetime) -> Surroundings:
    row, profile = found.row, profile_of(found.definition)
    neighbours = Neighbours(scope, [row.kind.cluster], now, found.at)
    references = find_references(found.manifest, found.definition, profile)
    related = neighbours.outgoing([(row, reference) for reference in references])
    related += neighbours.incoming([row]).get(row.id, [])
    crd = Kind.objects.filter(pk=row.kind.id).values("crd")[:1]
    others = Resource.objects.filter(
        scope.rows(), _named(crd, row.kind.id, row.namespace, row.name)
    )
    return Surroundings(
        related=related,
        root=trace_roots(neighbours, [row])[row.id] if related else [],
        probes=_probes(scope, related, found.at),
        remotes=_remotes(scope, found, profile, now),
        namesakes=to_rows(
            narrow(others.exclude(pk=row.id)).order_by("-id")[:20], {row.kind.id: row.kind}
        ),
    )


def _named(crd: object, kind_id: int, namespace: str, name: str) -> Q:
    # Naming both values of `deleted` lets the index of tables serve this too.
    return Q(crd=crd, deleted__in=[False, True], namespace=namespace, name=name, kind=kind_id)


def _probes(scope: Scope, related: list[Related], at: datetime | None) -> list[tuple[Probe, Row]]:
    children = {}
    for one in related:
        if one.row and one.relation is Relation.CHILD:
            profile = settings.PROFILES.of(one.row.kind.group, one.row.kind.title)
            if profile.probe:
                children[one.row.id] = (one.row, profile)
    owner = "resource" if at else "id"
    stored = visible_rows(scope, at).filter(**{f"{owner}__in": children})
    probes = []
    for pk, text in stored.values_list(owner, "body__manifest"):
        row, profile = children[pk]
        if probe := probe_of(orjson.loads(text), profile):
            probes.append((probe, row))
    return sorted(probes, key=lambda pair: pair[0].address)


def _remotes(
    scope: Scope, found: Found, profile: Profile, now: datetime
) -> dict[str, RemoteCluster]:
    records = {remote.key: remote.record for remote in remote_statuses(found.manifest, profile)}
    mirrored = Cluster.objects.filter(identity__in=[key for key in records if "\0" not in key])
    names = {
        identity: slug
        for identity, slug in mirrored.order_by("-id").values_list("identity", "slug")
        if identity and scope.covers_cluster(slug)
    }
    if not names:
        return {}
    kinds = Filters(clusters=tuple(names.values()), crds=(found.row.kind.name,)).kinds(scope, now)
    stored = visible_rows(scope, found.at).filter(
        crd__name=found.row.kind.name,
        namespace=found.row.namespace,
        name__in=[name for name in records.values() if "\0" not in name],
    )
    rows = {(row.kind.cluster, row.name): row for row in to_rows(narrow(stored), kinds)}
    return {key: RemoteCluster(name, rows.get((name, records[key]))) for key, name in names.items()}

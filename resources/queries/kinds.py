"""Clusters and kinds, and how far each can be trusted right now."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q

from resources.models import Cluster, Kind, State
from resources.queries.scope import Scope

# The sync confirms what it follows every few seconds. A dead one says nothing: silence is stale.
STALE_AFTER = timedelta(seconds=30)
SILENT = "Nothing has confirmed it lately. Check that the sync is running."
# A server's error can name other people's namespaces and objects.
WITHHELD = "It could not be read. An administrator can see why."


@dataclass(frozen=True, slots=True)
class ClusterState:
    name: str
    state: State
    error: str
    confirmed_at: datetime | None
    namespaces: tuple[str, ...]  # the only ones mirrored, of those visible; empty for all
    partial: bool

    @property
    def trusted(self) -> bool:
        return self.state in (State.CURRENT, State.IMPORTED)


@dataclass(frozen=True, slots=True)
class KindState:
    """One CRD in one cluster."""

    id: int
    cluster: str
    name: str
    group: str
    title: str
    version: str
    namespaced: bool
    state: State
    error: str
    confirmed_at: datetime | None
    listed: bool  # whether a complete list has ever been stored
    expected: int | None
    removed: bool
    # The only namespaces that are mirrored; empty for all. Objects of others are from earlier runs.
    namespaces: tuple[str, ...] = ()

    @property
    def trusted(self) -> bool:
        """Whether its verdicts are true now, and not merely the last known."""
        return self.state in (State.CURRENT, State.IMPORTED)

    @property
    def last_known(self) -> bool:
        """Whether its stored objects may be out of date. Those of a first list are fresh."""
        return not self.trusted and self.state is not State.SYNCING

    def is_last_known_in(self, namespace: str) -> bool:
        left_out = bool(namespace and self.namespaces) and namespace not in self.namespaces
        return left_out or self.last_known


def cluster_states(scope: Scope, now: datetime, names: Collection[str] = ()) -> list[ClusterState]:
    """The visible clusters or, given names, those of them."""
    return [
        _cluster_state(scope, cluster, now)
        for cluster in Cluster.objects.order_by("slug")
        if scope.covers_cluster(cluster.slug) and (not names or cluster.slug in names)
    ]


def kind_states(scope: Scope, now: datetime, which: Q | None = None) -> list[KindState]:
    """The visible kinds, by cluster and name. Removed ones are among them."""
    clusters = {
        cluster.pk: (cluster, _cluster_state(scope, cluster, now))
        for cluster in Cluster.objects.all()
    }
    stored = Kind.objects.filter(scope.kinds(), which or Q(), cluster__in=clusters).values_list(
        *("id", "cluster", "crd__name", "crd__group", "title", "version", "namespaced"),
        *("state", "error", "confirmed_at", "first_listed_at", "expected", "removed_at"),
        named=True,
    )
    kinds = [_kind_state(scope, *clusters[kind.cluster], kind, now) for kind in stored]
    return sorted(kinds, key=lambda kind: (kind.cluster, kind.name))


def unchecked(kinds: Iterable[KindState]) -> list[KindState]:
    return [kind for kind in kinds if not kind.trusted and not kind.removed]


def _cluster_state(scope: Scope, cluster: Cluster, now: datetime) -> ClusterState:
    error = cluster.error
    if cluster.imported:
        state = State.IMPORTED
    elif cluster.confirmed_at is None:
        state = State.FAILED if error else State.SYNCING
    elif error or now - cluster.confirmed_at > STALE_AFTER:
        state, error = State.STALE, error or SILENT
    else:
        state = State.CURRENT
    namespaces = tuple(
        name for name in cluster.namespaces if scope.covers_namespace(cluster.slug, name)
    )
    partial = bool(cluster.namespaces)
    return ClusterState(cluster.slug, state, error, cluster.confirmed_at, namespaces, partial)


def _kind_state(
    scope: Scope, stored: Cluster, cluster: ClusterState, kind: Any, now: datetime
) -> KindState:
    whole = scope.covers_all_of(cluster.name, kind.crd__group)
    state = State(kind.state)
    error = kind.error if whole or not kind.error else WITHHELD
    if kind.removed_at:
        state, error = cluster.state, cluster.error
    elif state in (State.CURRENT, State.SYNCING, State.STALE) and cluster.error:
        state, error = State.STALE, cluster.error
    elif state is State.CURRENT and (
        kind.confirmed_at is None or now - kind.confirmed_at > STALE_AFTER
    ):
        state, error = State.STALE, error or SILENT
    return KindState(
        id=kind.id,
        cluster=cluster.name,
        name=kind.crd__name,
        group=kind.crd__group,
        title=kind.title,
        version=kind.version,
        namespaced=kind.namespaced,
        state=state,
        error=error,
        confirmed_at=kind.confirmed_at,
        listed=kind.first_listed_at is not None,
        expected=kind.expected if whole else None,
        removed=kind.removed_at is not None,
        namespaces=tuple(stored.namespaces),
    )

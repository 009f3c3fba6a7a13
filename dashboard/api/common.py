"""What the API's routes share."""

from collections.abc import Collection, Iterable
from typing import Any

from django.http import HttpRequest
from django.utils.encoding import escape_uri_path

from dashboard.api.schemas import KindJson, kind_json
from dashboard.paths import with_query
from resources.queries.counts import counts_by_kind
from resources.queries.filters import Filters
from resources.queries.kinds import ClusterState, KindState, unchecked
from resources.queries.paging import Page
from resources.queries.scope import Scope

_UNKNOWN_CLUSTER = "A cluster in the filter is not mirrored, or is outside your grants."
_UNKNOWN_KIND = (
    "A kind or API group in the filter is not known there, or is outside your grants. "
    "A kind is a CRD's full name."
)


def next_url(request: HttpRequest, page: Page[Any]) -> str | None:
    if page.next is None:
        return None
    path = with_query(escape_uri_path(request.path), request.GET, cursor=page.next.encode())
    return request.build_absolute_uri(path)


def warnings_of(
    filters: Filters, clusters: Collection[ClusterState], kinds: Collection[KindState]
) -> list[str]:
    """Why a list may be empty for other reasons than good news, given what it rests on."""
    found = []
    if not {cluster.name for cluster in clusters}.issuperset(filters.clusters):
        found.append(_UNKNOWN_CLUSTER)
    names, groups = {kind.name for kind in kinds}, {kind.group for kind in kinds}
    if not (names.issuperset(filters.crds) and groups.issuperset(filters.groups)):
        found.append(_UNKNOWN_KIND)
    for cluster in clusters:
        covered = filters.namespaces and set(filters.namespaces) <= {"", *cluster.namespaces}
        if cluster.partial and not covered and cluster.name in (filters.clusters or [cluster.name]):
            found.append(f"Only some namespaces of {cluster.name} are mirrored.")
    return found


def unchecked_json(
    scope: Scope, kinds: Iterable[KindState], clusters: Iterable[ClusterState]
) -> list[KindJson]:
    """The kinds that cannot be read, and `*` for a cluster of which not even those are known."""
    unread = {kind.id: kind for kind in unchecked(kinds)}
    counts = counts_by_kind(scope, Filters(), unread) if unread else {}
    told = {kind.cluster for kind in unread.values()}
    return [
        *(kind_json(kind, counts[pk].total) for pk, kind in unread.items()),
        *(_all_kinds_of(one) for one in clusters if not one.trusted and one.name not in told),
    ]


def _all_kinds_of(cluster: ClusterState) -> KindJson:
    return KindJson(
        cluster=cluster.name,
        name="*",
        kind="",
        version="",
        namespaced=False,
        state=cluster.state,
        error=cluster.error or None,
        confirmed_at=cluster.confirmed_at,
        count=None,
    )

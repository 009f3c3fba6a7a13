"""What the API's routes share."""

from collections.abc import Iterable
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


def next_url(request: HttpRequest, page: Page[Any]) -> str | None:
    if page.next is None:
        return None
    path = with_query(escape_uri_path(request.path), request.GET, cursor=page.next.encode())
    return request.build_absolute_uri(path)


def unknown_clusters(named: Iterable[str], visible: Iterable[ClusterState]) -> list[str]:
    """A slip in `cluster` gives an empty list, which a script would take for good news."""
    known = {cluster.name for cluster in visible}
    return [] if known.issuperset(named) else [_UNKNOWN_CLUSTER]


def unchecked_json(scope: Scope, kinds: Iterable[KindState]) -> list[KindJson]:
    unread = {kind.id: kind for kind in unchecked(kinds)}
    counts = counts_by_kind(scope, Filters(), unread) if unread else {}
    return [kind_json(kind, counts[pk].total) for pk, kind in unread.items()]

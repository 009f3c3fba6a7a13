"""The namespaces that a view of the past can show, and that no tally counts any longer."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet, Value

from resources.models import Resource
from resources.models.prepared import prepared
from resources.queries.counts import MAX_NAMESPACES
from resources.queries.kinds import KindState
from resources.queries.scope import Scope


def namespaces_of_deleted(scope: Scope, kinds: Iterable[KindState]) -> list[str]:
    return [name for (name,) in _of_deleted(scope, *sorted({kind.crd_id for kind in kinds}))]


@prepared
def _of_deleted(scope: Scope, *crds: int) -> QuerySet[Any]:
    # In this form, the index of tables answers it alone.
    rows: QuerySet[Any] = Resource.objects.filter(scope.rows(), crd__in=crds, deleted=Value(True))
    return rows.exclude(namespace="").values_list("namespace").distinct()[:MAX_NAMESPACES]

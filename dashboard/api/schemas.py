"""The JSON that scripts rely on. Fields may be added; none may be renamed or removed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from resources.models import State
from resources.queries.columns import TableColumn
from resources.queries.coverage import Span
from resources.queries.history import HistoryEntry
from resources.queries.kinds import KindState
from resources.queries.related import Related
from resources.queries.rows import Row
from resources.reading.columns import printed
from resources.reading.verdicts import Verdict


class Json(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class ClusterJson(Json):
    name: str
    state: State
    error: str | None
    confirmed_at: datetime | None
    namespaces: list[str] | None  # the only ones that are mirrored; none for all


class KindJson(Json):
    cluster: str
    name: str
    kind: str
    version: str
    namespaced: bool
    state: State
    error: str | None
    confirmed_at: datetime | None
    count: int | None


class ColumnJson(Json):
    id: str
    name: str
    type: str
    priority: int


class RowJson(Json):
    cluster: str
    crd: str
    namespace: str | None
    name: str
    uid: str
    resource_version: str
    created_at: datetime | None
    deleted_at: datetime | None
    verdict: Verdict
    reason: str
    message: str
    field: str
    since: datetime
    since_exact: bool
    deadline: datetime | None
    last_known: bool
    excuse: str | None  # why it raises no problem, despite its verdict or deadline


class RelatedJson(Json):
    relation: str
    presence: str
    path: str
    kind: str
    name: str
    row: RowJson | None


class FieldChangeJson(Json):
    path: str
    old: str | None
    new: str | None
    manager: str | None


class ChangeJson(Json):
    at: datetime
    change: str
    resource_version: str | None = None
    verdict: Verdict | None = None
    previous_verdict: Verdict | None = None
    reason: str = ""
    revision: int | None = None
    origin: str | None = None
    spec_changed: bool = False
    fields: list[FieldChangeJson] = []
    until: datetime | None = None  # of a gap


def kind_json(kind: KindState, count: int) -> KindJson:
    return KindJson(
        cluster=kind.cluster,
        name=kind.name,
        kind=kind.title,
        version=kind.version,
        namespaced=kind.namespaced,
        state=kind.state,
        error=kind.error or None,
        confirmed_at=kind.confirmed_at,
        count=count if kind.listed else None,
    )


def column_json(column: TableColumn) -> ColumnJson:
    return ColumnJson(id=column.id, name=column.name, type=column.type, priority=column.priority)


def cells_json(columns: Sequence[TableColumn], row: Row, now: datetime) -> list[Any]:
    return [
        printed(column.type, cell, now) for column, cell in zip(columns, row.cells, strict=True)
    ]


def row_fields(row: Row) -> dict[str, Any]:
    own = {name: getattr(row, name) for name in RowJson.model_fields if hasattr(row, name)}
    return own | {
        "cluster": row.kind.cluster,
        "crd": row.kind.name,
        "namespace": row.namespace or None,
        "excuse": row.assessment.excuse_at(timezone.now(), settings.STUCK_AFTER) or None,
    }


def row_json(row: Row) -> RowJson:
    return RowJson(**row_fields(row))


def related_json(related: Related) -> RelatedJson:
    return RelatedJson(
        relation=related.relation,
        presence=related.presence,
        path=related.path,
        kind=related.title,
        name=related.full_name,
        row=row_json(related.row) if related.row else None,
    )


def change_json(item: HistoryEntry | Span) -> ChangeJson:
    if isinstance(item, Span):
        return ChangeJson(at=item.start, change="gap", reason=item.reason, until=item.end)
    return ChangeJson(
        at=item.at,
        change=item.change,
        resource_version=item.resource_version,
        verdict=item.verdict,
        previous_verdict=item.previous,
        reason=item.reason,
        revision=item.id,
        origin=item.origin,
        spec_changed=item.spec_changed,
        fields=[
            FieldChangeJson(path=one.path, old=one.old, new=one.new, manager=one.manager or None)
            for one in item.fields
        ],
    )

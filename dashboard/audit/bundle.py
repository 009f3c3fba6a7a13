"""Version 1 of bundle.json, which is also what a link stores. docs/audit-links.md describes it.

Old links are read through these models for ever. A field may be added, with a default; none may be
renamed, removed or given another meaning.
"""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

Scalar = str | int | float | bool | None


class Stored(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, frozen=True
    )

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode()


class Column(Stored):
    id: str
    name: str
    type: str
    description: str
    json_path: str


class Assessment(Stored):
    degraded_until: datetime | None
    waiting_since: datetime | None
    due_at: datetime | None
    promise: str
    warning_reason: str
    warning_message: str
    excuse: str


class Row(Stored):
    number: int | None  # its place in `rows` and `objects`, if the link holds the whole object
    cluster: str
    crd: str
    kind: str
    namespace: str
    name: str
    uid: str
    resource_version: str
    created_at: datetime | None
    deleted_at: datetime | None
    verdict: str
    reason: str
    message: str
    field: str
    since: datetime
    since_exact: bool
    deadline: datetime | None
    last_known: bool
    sync_state: str
    cells: list[Scalar]
    assessment: Assessment | None = None  # none if there is nothing to say


class Related(Stored):
    relation: str
    presence: str
    path: str
    kind: str
    name: str
    row: Row | None


class Cluster(Stored):
    name: str
    count: int | None
    state: str
    error: str
    confirmed_at: datetime | None
    partial: bool
    namespaces: list[str]


class Kind(Stored):
    cluster: str
    crd: str
    kind: str
    version: str
    namespaced: bool
    count: int | None
    state: str
    error: str
    confirmed_at: datetime | None
    removed: bool
    columns: list[Column]
    crd_number: int | None


class Recovery(Stored):
    row: Row
    reason: str
    began_at: datetime
    ended_at: datetime


class Statement(Stored):
    view: str
    title: str
    path: str
    filters: dict[str, list[str]]
    made_by: str
    made_at: datetime
    expires_at: datetime
    note: str
    release: str
    at: datetime | None
    history: bool
    limited: bool
    count: int
    group_count: int
    caveats: list[str]
    warnings: list[str] = []
    columns: list[Column]
    clusters: list[Cluster]
    kinds: list[Kind]
    recovered: list[Recovery]


class Claim(Stored):
    name: str
    note: str
    at: datetime
    until: datetime | None
    count: int


class Group(Stored):
    first: int
    count: int
    clusters: list[str]
    began_at: datetime
    new: bool
    overdue: bool
    snoozed: bool
    root: Related | None
    claims: list[Claim]


class Condition(Stored):
    path: str
    type: str
    status: str
    reason: str
    message: str
    changed_at: datetime | None
    observed_generation: Any
    tone: str
    outdated: bool


class Probe(Stored):
    address: str
    result: str
    tone: str
    code: str
    failures: int | None
    threshold: int | None
    reason: str
    row: Row | None


class Remote(Stored):
    key: str
    path: str
    cluster: str | None
    tone: str
    observed_generation: int | None
    lags: bool
    conditions: list[Condition]
    record: str
    row: Row | None


class Value(Stored):
    text: str
    state: str


class Pair(Stored):
    key: list[str]
    values: list[Value]


class Comparison(Stored):
    field: str
    published: bool
    headings: list[str]
    rows: list[Pair]


class Event(Stored):
    type: str
    reason: str
    message: str
    source: str
    count: int
    first_at: datetime
    last_at: datetime


class FieldChange(Stored):
    path: str
    old: str | None
    new: str | None
    manager: str
    noise: bool


class Revision(Stored):
    at: datetime
    change: str
    origin: str
    resource_version: str
    verdict: str
    previous_verdict: str | None
    reason: str
    message: str
    spec_changed: bool
    after_pruning: bool
    fields: list[FieldChange]
    object: dict[str, Any]


class Gap(Stored):
    start: datetime
    end: datetime | None
    reason: str


class Object(Stored):
    """With all that profiles and heuristics made of it, since those change."""

    cluster: str
    crd: str
    object: dict[str, Any]
    cells: list[Scalar]
    facts: list[tuple[str, str]]
    conditions: list[Condition]
    probes: list[Probe]
    remotes: list[Remote]
    comparisons: list[Comparison]
    related: list[Related]
    root: list[Related]
    events: list[Event]
    history: list[Revision]
    gaps: list[Gap]

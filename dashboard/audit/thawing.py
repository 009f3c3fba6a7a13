"""Turns the parts of a bundle into what the pages' templates take. It makes no query."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dashboard.audit import bundle
from dashboard.pages.freshness import Freshness, freshness
from dashboard.triage.lists import ClaimSummary, TriageGroup
from resources.models import State
from resources.queries.columns import TableColumn
from resources.queries.kinds import ClusterState, KindState
from resources.queries.problems import Group, Recovery
from resources.queries.related import Presence, Related, Relation
from resources.queries.rows import Row
from resources.queries.troubled import OVERDUE
from resources.reading.problems import Assessment
from resources.reading.verdicts import Verdict

# The id of a row whose object the link does not hold. The others have their numbers.
OUTSIDE = -1
_NO_CLUSTER = "No mirrored cluster matched this view, so nothing was read."


def row(one: bundle.Row) -> Row:
    return Row(
        id=OUTSIDE if one.number is None else one.number,
        kind=_kind_state(one.cluster, one.crd, one.kind, one.sync_state),
        namespace=one.namespace,
        name=one.name,
        uid=one.uid,
        resource_version=one.resource_version,
        created_at=one.created_at,
        deleted_at=one.deleted_at,
        verdict=Verdict(one.verdict),
        reason=one.reason,
        message=one.message,
        field=one.field,
        since=one.since,
        since_exact=one.since_exact,
        deadline=one.deadline,
        last_known=one.last_known,
        assessment=Assessment(**vars(one.assessment))
        if one.assessment
        else Assessment(due_at=None if one.deleted_at else one.deadline),
        cells=tuple(one.cells),
    )


def columns(stored: Sequence[bundle.Column]) -> list[TableColumn]:
    return [TableColumn(c.id, c.name, c.type, 0, c.description, c.json_path) for c in stored]


def sources(statement: bundle.Statement) -> dict[str, Any]:
    """What a page says of the data that the link rests on."""
    found = fresh(statement.kinds, statement.clusters)
    unread: Counter[str] = Counter()
    for one in (*found.blind, *found.syncing):
        unread[one.cluster] += len(one.kinds)
    return {
        "frozen": True,
        "statement": statement,
        "now": statement.made_at,
        "at": statement.at,
        "caveats": caveats(statement),
        "fresh": found,
        "clusters": [(cluster, unread[cluster.name]) for cluster in statement.clusters],
    }


def caveats(statement: bundle.Statement) -> list[str]:
    stated = [*statement.caveats, *statement.warnings]
    return stated or ([] if statement.clusters else [_NO_CLUSTER])


def fresh(kinds: Sequence[bundle.Kind], clusters: Sequence[bundle.Cluster]) -> Freshness:
    kind_states = [
        replace(
            _kind_state(one.cluster, one.crd, one.kind, one.state),
            error=one.error,
            confirmed_at=one.confirmed_at,
            removed=one.removed,
        )
        for one in kinds
    ]
    cluster_states = [
        ClusterState(c.name, State(c.state), c.error, c.confirmed_at, (*c.namespaces,), c.partial)
        for c in clusters
    ]
    return freshness(kind_states, cluster_states)


def item(
    number: int, one: bundle.Group, rows: Sequence[Row], kinds: Sequence[bundle.Kind]
) -> TriageGroup:
    crd, title = rows[0].kind.name, rows[0].kind.title
    states = {kind.cluster: kind.state for kind in kinds if kind.crd == crd}
    group = Group(
        cause=f"{OVERDUE if one.overdue else 'group-'}{number}",
        count=one.count,
        kinds=tuple(_kind_state(name, crd, title, states[name]) for name in one.clusters),
        began=one.began_at,
        new=one.new,
        rows=rows,
    )
    claims = [ClaimSummary(c.name, c.note, c.at, c.until, c.count) for c in one.claims]
    return TriageGroup(group, related(one.root) if one.root else None, claims)


def recovery(one: bundle.Recovery) -> Recovery:
    return Recovery(row(one.row), one.reason, one.began_at, one.ended_at)


def _kind_state(cluster: str, crd: str, title: str, state: str) -> KindState:
    return KindState(
        id=0,
        cluster=cluster,
        name=crd,
        group=crd.partition(".")[2],
        title=title,
        version="",
        namespaced=True,
        state=State(state),
        error="",
        confirmed_at=None,
        listed=True,
        expected=None,
        removed=False,
    )


def related(one: bundle.Related) -> Related:
    relation, presence = Relation(one.relation), Presence(one.presence)
    there = row(one.row) if one.row else None
    return Related(relation, presence, one.path, one.kind, one.name, there)

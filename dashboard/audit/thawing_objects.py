"""Turns an object of a bundle into the sections of the object page."""

from dataclasses import replace
from typing import Any

from dashboard.audit import bundle
from dashboard.audit.thawing import columns, related, row
from dashboard.pages.object_sections import Findings, history_context, object_context
from dashboard.wire import converted
from resources.models import Change
from resources.queries.history import MAX_SPELLS, HistoryEntry, Spell, newest_first
from resources.queries.objects import Found, RemoteCluster, Surroundings
from resources.reading.conditions import Condition
from resources.reading.definition import as_mirrored
from resources.reading.manifest import Manifest
from resources.reading.sections import Probe, Remote


def object_sections(
    statement: bundle.Statement,
    kind: bundle.Kind,
    crd: Manifest | None,
    listed: bundle.Row,
    one: bundle.Object,
) -> dict[str, Any]:
    found = Found(
        row=replace(row(listed), cells=tuple(one.cells)),
        manifest=one.object,
        definition=as_mirrored(crd, kind.crd, kind.version, kind.kind, kind.namespaced),
        columns=columns(kind.columns),
        at=statement.at,
        caveats=statement.caveats,
        context="",
        unsure=one.unsure,
    )
    around = Surroundings(
        related=[related(other) for other in one.related],
        root=[related(other) for other in one.root],
        probes=[(converted(Probe, probe), row(probe.row)) for probe in one.probes if probe.row],
        remotes={
            remote.key: RemoteCluster(remote.cluster, row(remote.row) if remote.row else None)
            for remote in one.remotes
            if remote.cluster
        },
        namesakes=[],
        underpinning=one.underpinning,
        manager=related(one.manager) if one.manager else None,
    )
    findings = Findings(
        facts=one.facts,
        conditions=[_condition(condition) for condition in one.conditions],
        probes=[converted(Probe, probe) for probe in one.probes if not probe.row],
        remotes=[_remote(remote) for remote in one.remotes],
        comparisons=one.comparisons,
    )
    return object_context(found, around, one.events, statement.made_at, findings)


def history_sections(statement: bundle.Statement, one: bundle.Object) -> dict[str, Any]:
    entries = [
        converted(HistoryEntry, each, id=len(one.history) - n) for n, each in enumerate(one.history)
    ]
    turns = [
        entry for entry in entries if entry.previous_verdict or entry.change is not Change.CHANGED
    ]
    spells = [
        Spell(entry.at, None if entry.change is Change.DELETED else entry.verdict)
        for entry in reversed(turns[:MAX_SPELLS])
    ]
    merged = newest_first([*entries, *one.gaps])
    return history_context(merged, spells, one.gaps, statement.at or statement.made_at)


def _remote(one: bundle.Remote) -> Remote:
    return converted(Remote, one, conditions=[_condition(each) for each in one.conditions])


def _condition(one: bundle.Condition) -> Condition:
    return converted(Condition, one, fields={"observedGeneration": one.observed_generation})

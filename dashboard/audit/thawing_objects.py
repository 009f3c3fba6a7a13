"""Turns an object of a bundle into the sections of the object page."""

from dataclasses import replace
from typing import Any

from dashboard.audit import bundle
from dashboard.audit.thawing import columns, related, row
from dashboard.pages.object_sections import Findings, history_context, object_context
from resources.models import Change, Origin
from resources.queries.coverage import Span
from resources.queries.history import MAX_SPELLS, HistoryEntry, Spell, newest_first
from resources.queries.objects import Found, RemoteCluster, Surroundings
from resources.reading.conditions import Condition, Tone
from resources.reading.definition import as_mirrored
from resources.reading.diffs import FieldChange
from resources.reading.events import ObjectEvent
from resources.reading.manifest import Manifest
from resources.reading.sections import Comparison, Pair, Probe, Remote, State, Value
from resources.reading.verdicts import Verdict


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
    )
    around = Surroundings(
        related=[related(other) for other in one.related],
        root=[related(other) for other in one.root],
        probes=[(_probe(probe), row(probe.row)) for probe in one.probes if probe.row],
        remotes={
            remote.key: RemoteCluster(remote.cluster, row(remote.row) if remote.row else None)
            for remote in one.remotes
            if remote.cluster
        },
        namesakes=[],
    )
    findings = Findings(
        facts=one.facts,
        conditions=[_condition(condition) for condition in one.conditions],
        probes=[_probe(probe) for probe in one.probes if not probe.row],
        remotes=[_remote(remote) for remote in one.remotes],
        comparisons=[_comparison(comparison) for comparison in one.comparisons],
    )
    events = [
        ObjectEvent(e.type, e.reason, e.message, e.source, e.count, e.first_at, e.last_at)
        for e in one.events
    ]
    return object_context(found, around, events, statement.made_at, findings)


def history_sections(statement: bundle.Statement, one: bundle.Object) -> dict[str, Any]:
    entries = [_entry(len(one.history) - n, revision) for n, revision in enumerate(one.history)]
    gaps = [Span(gap.start, gap.end, gap.reason) for gap in one.gaps]
    turns = [entry for entry in entries if entry.previous or entry.change is not Change.CHANGED]
    spells = [
        Spell(entry.at, None if entry.change is Change.DELETED else entry.verdict)
        for entry in reversed(turns[:MAX_SPELLS])
    ]
    merged = newest_first([*entries, *gaps])
    return history_context(merged, spells, gaps, statement.at or statement.made_at)


def _probe(one: bundle.Probe) -> Probe:
    tone = Tone(one.tone)
    return Probe(one.address, tone, one.result, one.code, one.failures, one.threshold, one.reason)


def _remote(one: bundle.Remote) -> Remote:
    conditions, tone = [_condition(condition) for condition in one.conditions], Tone(one.tone)
    return Remote(
        one.key, one.path, conditions, tone, one.observed_generation, one.lags, one.record
    )


def _comparison(one: bundle.Comparison) -> Comparison:
    pairs = [
        Pair(tuple(pair.key), [Value(value.text, State(value.state)) for value in pair.values])
        for pair in one.rows
    ]
    return Comparison(one.field, tuple(one.headings), pairs, one.published)


def _condition(one: bundle.Condition) -> Condition:
    return Condition(
        type=one.type,
        status=one.status,
        reason=one.reason,
        message=one.message,
        changed_at=one.changed_at,
        path=one.path,
        tone=Tone(one.tone),
        outdated=one.outdated,
        fields={"observedGeneration": one.observed_generation},
    )


def _entry(number: int, one: bundle.Revision) -> HistoryEntry:
    return HistoryEntry(
        id=number,
        at=one.at,
        change=Change(one.change),
        origin=Origin(one.origin),
        resource_version=one.resource_version,
        verdict=Verdict(one.verdict),
        previous=Verdict(one.previous_verdict) if one.previous_verdict else None,
        reason=one.reason,
        message=one.message,
        spec_changed=one.spec_changed,
        fields=tuple(FieldChange(f.path, f.old, f.new, f.manager, f.noise) for f in one.fields),
        after_pruning=one.after_pruning,
    )

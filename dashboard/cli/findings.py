"""Judges objects for `kindsight check`, which has no history to ask how long a verdict has held."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from dashboard.cli.evidence import Evidence
from dashboard.settings import environment
from dashboard.settings.config import Config
from resources.reading.events import read_event
from resources.reading.manifest import Manifest
from resources.reading.pipeline import Reader, Reading, Rules
from resources.reading.problems import Circumstances, Trouble, assess
from resources.reading.redaction import Redactor
from resources.reading.verdicts import Verdict
from resources.reading.workloads.faults import Beneath, explaining
from resources.reading.workloads.operators import Attendance, OperatorState


@dataclass(frozen=True, slots=True)
class Finding:
    """The fields are the keys of an item in the JSON output."""

    cluster: str | None
    kind: str
    namespace: str
    name: str
    verdict: Verdict
    reason: str
    message: str
    stuck: bool
    overdue: bool
    problem: Trouble | None
    excuse: str | None  # why it is no problem, despite its verdict
    unattended: bool
    cause: str | None  # the workload or the operator that explains it


@dataclass(frozen=True, slots=True)
class Judged:
    """An object whose verdict is known. Whether it is a problem depends on the others too."""

    cluster: str | None
    reader: Reader
    reading: Reading
    around: Circumstances
    last_known: bool
    workloads: Sequence[Beneath]
    operator: Attendance


@dataclass(frozen=True)
class Unchecked:
    cluster: str | None
    name: str | None  # the CRD's, unless a whole cluster or path could not be read
    error: str


def rules_from(config: Config) -> Rules:
    # With a known key, a short secret could be guessed from its mask in a build's log.
    key = environment.text("REDACTION_KEY") or secrets.token_hex(32)
    stuck_after = environment.duration(
        "STUCK_MINUTES", environment.DEFAULT_STUCK_MINUTES, zero=True
    )
    return Rules(config.profiles, Redactor(key.encode(), config.redaction), stuck_after, digest="")


def judged(
    cluster: str | None,
    reader: Reader,
    item: Manifest,
    warnings: Sequence[Manifest],
    now: datetime,
    last_known: bool,
    evidence: Evidence,
    operator: Attendance,
) -> Judged:
    reading = reader.read(item)
    redact = partial(reader.rules.redactor.text, masks=set(reading.traces))
    events = [read_event(one, now, redact) for one in warnings]
    since = reading.held_since
    around = Circumstances(since=since, changed_at=reading.judgement.since and since, events=events)
    beneath = evidence.beneath(
        reader.definition.kind, reading, reader.profile.inventory_path, redact
    )
    around = replace(around, fault=evidence.fault(beneath, reader.rules.stuck_after))
    # All objects are kept until the end, and their texts would fill the memory.
    slim = replace(reading, text="", search="", references=[])
    return Judged(cluster, reader, slim, around, last_known, beneath, operator)


def findings_of(objects: Sequence[Judged], now: datetime) -> Iterator[Finding]:
    reporting = {_kind(one) for one in objects if one.reading.judgement.reported}
    successes: dict[object, datetime] = {}
    for one in objects:
        finished_at = one.reading.judgement.finished_at
        if one.reading.series and finished_at and one.reading.judgement.verdict is Verdict.HEALTHY:
            successes[_series(one)] = max(finished_at, successes.get(_series(one), finished_at))
    for one in objects:
        around = replace(
            one.around,
            siblings_report=_kind(one) in reporting,
            succeeded_at=successes.get(_series(one)),
        )
        found = _finding(one, around, now, one.reader.rules.stuck_after)
        if found.problem or not one.last_known:
            yield found


def _kind(one: Judged) -> tuple[str, str]:
    return one.reader.definition.name, one.reader.definition.version


def _series(one: Judged) -> tuple[str | None, str, str]:
    return one.cluster, one.reader.definition.name, one.reading.series


def _finding(one: Judged, around: Circumstances, now: datetime, stuck_after: timedelta) -> Finding:
    reading, judgement = one.reading, one.reading.judgement
    found = assess(judgement, one.reader.profile, reading.normal, around)
    problem = found.trouble(now, stuck_after)
    explanation = found.promise if problem is Trouble.OVERDUE else found.warning_message
    cause = None
    if problem and (tree := explaining(one.workloads, judgement.verdict, judgement.message)):
        cause = (tree.cause or tree.top).statement
    if unattended := one.operator.state is OperatorState.DOWN:
        cause = cause or f"Its operator is down. {one.operator.message}"
    return Finding(
        cluster=one.cluster,
        kind=one.reader.definition.kind,
        namespace=reading.namespace,
        name=reading.name,
        verdict=judgement.verdict,
        reason=(problem and found.warning_reason) or judgement.reason,
        message=(problem and explanation) or judgement.message,
        stuck=found.is_stuck(now, stuck_after),
        overdue=found.is_overdue(now),
        problem=problem or (Trouble.UNATTENDED if unattended else None),
        excuse=found.excuse_at(now, stuck_after) or None,
        unattended=unattended,
        cause=cause,
    )

"""Decides what a change to one object writes: its row and, if it is meaningful, a revision."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from resources.models import Change, Kind, Origin, Resource
from resources.models.rows import RANK, StoredRow
from resources.reading.causes import fingerprint
from resources.reading.pipeline import Reading, Rules
from resources.reading.verdicts import WAITING, Verdict
from resources.sync import spells

Values = dict[str, Any]

ROW_COLUMNS = [field.attname for field in StoredRow._meta.fields]


@dataclass(frozen=True)
class Write:
    old: Resource | None
    row: Values
    revision: Values | None
    search: str
    text: str


def plan_change(
    kind: Kind,
    old: Resource | None,
    old_text: str,
    new: Reading,
    now: datetime,
    rules: Rules,
    reread: bool,
) -> Write:
    judgement = new.judgement
    live = old if old and not old.deleted else None
    origin = _origin(kind, live, new, reread)
    edited = bool(live and origin is Origin.CLUSTER and live.spec_digest != new.spec_digest)
    edited_at = now if edited else live.edited_at if live else None
    flipped = bool(live and live.verdict is not judgement.verdict)
    # A new deadline is only a timestamp, but without a revision the past would look overdue.
    renewed = bool(live and live.deadline != judgement.deadline)
    same = reread or (live and not renewed and new.means_the_same_as(old_text))
    meaningful = not live or flipped or not same
    # Workers' clocks may differ, and an object's revisions must stay in order.
    at = max(now, old.changed_at) if old else now
    troubled = judgement.verdict is Verdict.DEGRADED or judgement.verdict in WAITING
    row = {
        "kind_id": kind.pk,
        "crd_id": kind.crd.pk,
        "uid": new.uid,
        "namespace": new.namespace,
        "name": new.name,
        "resource_version": new.resource_version,
        "created_at": new.created_at,
        "deleted": False,
        "deleted_at": None,
        "rank": RANK[judgement.verdict],
        "reason": judgement.reason,
        "message": judgement.message,
        "field": judgement.field,
        **spells.since(live, judgement, edited_at, now),
        "deadline": judgement.deadline,
        "labels": new.labels,
        "cells": orjson.dumps(new.cells).decode(),
        "keys": orjson.dumps(new.keys).decode(),
        "digest": new.digest,
        "spec_digest": new.spec_digest,
        "version": new.version,
        "definition_digest": old.definition_digest if old and reread else kind.definition_digest,
        "changed_at": old.changed_at if old and not meaningful else at,
        "edited_at": edited_at,
        "cause": fingerprint(kind.crd.name, judgement, new.name, new.namespace)
        if troubled
        else None,
        **spells.recovery(live, judgement.verdict, now, rules.stuck_after),
    }
    revision = {
        "at": at,
        "change": (Change.CHANGED if live else Change.ADDED).value,
        "origin": origin.value,
        "spec_changed": edited,
        "previous_rank": live.rank if live and flipped else None,
        "minor": bool(live and not edited and not flipped),
    }
    return Write(old, row, revision if meaningful else None, new.search, new.text)


def _origin(kind: Kind, old: Resource | None, new: Reading, reread: bool) -> Origin:
    if reread:
        return Origin.RULES
    if old is None:
        return Origin.CLUSTER if kind.first_listed_at else Origin.FIRST_LIST
    if old.version != new.version:
        return Origin.VERSION
    untouched = new.resource_version and old.resource_version == new.resource_version
    if untouched and old.definition_digest != kind.definition_digest:
        return Origin.SCHEMA
    # Nobody wrote to it, so a new key or exemption has changed its masks. Dumps get edited by hand.
    if untouched and not kind.cluster.imported:
        return Origin.RULES
    return Origin.CLUSTER


def plan_deletion(old: Resource, now: datetime) -> Write:
    at = max(now, old.changed_at)
    row = {column: getattr(old, column) for column in ROW_COLUMNS} | {
        "cells": orjson.dumps(old.cells).decode(),
        "keys": orjson.dumps(old.keys).decode(),
        "deleted": True,
        "deleted_at": at,
        "changed_at": at,
        "cause": None,
        "recovered_at": None,
    }
    revision = {
        "at": at,
        "change": Change.DELETED.value,
        "origin": Origin.CLUSTER.value,
        "spec_changed": False,
        "previous_rank": None,
        "minor": False,
    }
    return Write(old, row, revision, old.search.text, old.body.manifest)

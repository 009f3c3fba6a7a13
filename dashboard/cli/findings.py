"""Judges objects for `kindsight check`, which has no history to ask how long a verdict has held."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from dashboard import environment
from dashboard.config import Config
from resources.reading.definition import Definition
from resources.reading.manifest import Manifest, as_map, as_time, dig, maps_in
from resources.reading.pipeline import Reader, Rules
from resources.reading.redaction import Redactor
from resources.reading.verdicts import WAITING, Judgement, Verdict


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

    @property
    def fails(self) -> bool:
        return self.verdict is Verdict.DEGRADED or self.stuck or self.overdue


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


def find(cluster: str | None, reader: Reader, item: Manifest, now: datetime) -> Finding:
    reading = reader.read(item)
    judgement = reading.judgement
    since = None
    if judgement.verdict in WAITING:
        since = _waiting_since(judgement, item, reader.definition)
    return Finding(
        cluster=cluster,
        kind=reader.definition.kind,
        namespace=reading.namespace,
        name=reading.name,
        verdict=judgement.verdict,
        reason=judgement.reason,
        message=judgement.message,
        stuck=bool(since and now - since > reader.rules.stuck_after),
        overdue=bool(judgement.deadline and judgement.deadline < now),
    )


def _waiting_since(
    judgement: Judgement, manifest: Manifest, definition: Definition
) -> datetime | None:
    """A time since which the object has surely had its verdict."""
    writes = [
        (time, as_map(entry.get("fieldsV1")))
        for entry in maps_in(dig(manifest, "metadata", "managedFields"))
        if (time := as_time(entry.get("time")))
    ]
    if judgement.since:
        # A condition keeps its time through an edit, and a fresh edit must not look stuck.
        edits = [time for time, fields in writes if "f:spec" in fields]
        progressing = judgement.verdict is Verdict.PROGRESSING
        return max([judgement.since, *edits]) if progressing else judgement.since
    if not manifest.get("status"):
        # Without its CRD, the kind may well be one that never has a status.
        if definition.schema is None and judgement.verdict is Verdict.PROGRESSING:
            return None
        return as_time(dig(manifest, "metadata", "creationTimestamp"))
    # A verdict follows from the manifest alone, so it has held since anyone last wrote to that.
    return max((time for time, _ in writes), default=None)

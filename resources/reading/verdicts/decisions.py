"""What a rule decides, and since when the manifest proves it."""

from dataclasses import dataclass
from datetime import datetime

from resources.reading.field_paths import path_of
from resources.reading.verdicts import explain
from resources.reading.verdicts.case import Case
from resources.reading.verdicts.evidence import Evidence
from resources.reading.verdicts.judgement import Verdict


@dataclass(slots=True)
class Decision:
    verdict: Verdict
    reason: str
    message: str
    field: str
    since: datetime | None = None
    missing: bool = False  # It rests on the lack of an outcome.


def cite(case: Case, one: Evidence, verdict: Verdict) -> Decision:
    reason, message = explain.reason_of(one), explain.message_of(one, case.manifest, case.profile)
    if not (condition := one.condition):
        return Decision(verdict, reason, message, path_of(one.trail))
    observed = condition.generation or case.observed
    if case.generation is None or observed is not None:
        dated = case.generation is None or observed == case.generation
    else:
        # Nothing tells which edit the controller is working on, and a fresh one is not stuck.
        dated = case.generation == 1 or verdict not in (Verdict.PROGRESSING, Verdict.UNKNOWN)
    return Decision(
        verdict, reason, message, condition.path, condition.changed_at if dated else None
    )

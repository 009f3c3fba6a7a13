"""The order in which evidence counts."""

from dataclasses import replace

from resources.reading.definition import Definition
from resources.reading.manifest import Manifest, as_list, as_map, as_text, as_time, dig
from resources.reading.profiles import Profile, Rule
from resources.reading.profiles.paths import absolute, finder
from resources.reading.verdicts.evidence import Evidence
from resources.reading.verdicts.judgement import Judgement, Verdict
from resources.reading.verdicts.rules import first_rule, texts_at
from resources.reading.vocabulary import Signal

_NOTHING_TO_JUDGE = Judgement(Verdict.NONE, "NoStatus", "This kind has no status to judge.", "")


def judge(manifest: Manifest, definition: Definition | None, profile: Profile) -> Judgement:
    found = _decide(manifest, definition, profile)
    times = filter(None, map(as_time, texts_at(profile.deadline, manifest)))
    if profile.deadline and (deadline := min(times, default=None)):
        return replace(found, deadline=deadline)
    return found


def _decide(manifest: Manifest, definition: Definition | None, profile: Profile) -> Judgement:
    evidence = Evidence(manifest, profile)
    if evidence.metadata.get("deletionTimestamp"):
        return _terminating(evidence)
    rule = first_rule(manifest, profile)
    if rule and rule.verdict != "healthy":
        return _ruled(rule, evidence)
    if found := evidence.paused() or evidence.behind():
        return found
    if rule:
        return _ruled(rule, evidence)
    if manifest.get("status") in (None, "", [], {}):
        return _without_status(evidence, definition)
    return (
        evidence.best(Signal.FAILED, Verdict.DEGRADED)
        or evidence.best(Signal.ENDING, Verdict.TERMINATING)
        or evidence.best(Signal.BUSY, Verdict.PROGRESSING)
        or evidence.best(Signal.UNMET, Verdict.DEGRADED)
        or evidence.part_behind()
        or evidence.best(Signal.UNSURE, Verdict.UNKNOWN)
        or evidence.best(Signal.GOOD, Verdict.HEALTHY)
        or evidence.best(Signal.CALM, Verdict.HEALTHY)
        or _without_evidence(definition)
    )


def _terminating(evidence: Evidence) -> Judgement:
    finalizers = [name for name in as_list(evidence.metadata.get("finalizers")) if as_text(name)]
    message = "It is being deleted."
    if finalizers:
        noun = "finalizer" if len(finalizers) == 1 else "finalizers"
        message = f"Its deletion waits for the {noun} {', '.join(finalizers)}."
    reason = "Deleting"
    if complaint := (
        evidence.best(Signal.FAILED, Verdict.DEGRADED)
        or evidence.best(Signal.UNMET, Verdict.DEGRADED)
    ):
        reason, message = complaint.reason, f"{message} {complaint.message}"
    since = as_time(evidence.metadata["deletionTimestamp"])
    return Judgement(Verdict.TERMINATING, reason, message, ".metadata.deletionTimestamp", since)


def _ruled(rule: Rule, evidence: Evidence) -> Judgement:
    verdict = Verdict(rule.verdict)
    if verdict is Verdict.NONE and not (rule.reason or rule.message):
        return _NOTHING_TO_JUDGE
    path = next(iter(rule.when))
    value = next(iter(finder(path)(evidence.manifest)), None)
    state = "absent" if value is None else "set" if isinstance(value, dict | list) else value
    word = value if isinstance(value, str) and value.isalnum() else verdict.title()
    found = evidence.condition(rule.condition, verdict) or Judgement(
        verdict, word, f"{path.removeprefix('.')} is {state}.", absolute(path)
    )
    message = next(texts_at(rule.message_from, evidence.manifest), rule.message)
    return replace(found, reason=rule.reason or found.reason, message=message or found.message)


def _without_status(evidence: Evidence, definition: Definition | None) -> Judgement:
    schema = definition.schema if definition else None
    if schema and not _has_status(schema):
        return _NOTHING_TO_JUDGE
    # A finalizer shows that a controller has begun. A manifest that comes without its CRD is
    # a file, which no controller can have had its chance at.
    if schema is None or evidence.metadata.get("finalizers"):
        message = "No controller has written a status yet."
        return Judgement(Verdict.PROGRESSING, "NoStatusYet", message, ".status")
    message = "It has no status and no finalizer, so no operator seems to have seen it."
    return Judgement(Verdict.UNKNOWN, "NoStatus", message, ".status")


def _without_evidence(definition: Definition | None) -> Judgement:
    if definition and definition.schema and not _has_status(definition.schema):
        return _NOTHING_TO_JUDGE
    message = "Nothing in its status says whether it works."
    return Judgement(Verdict.UNKNOWN, "NoEvidence", message, ".status")


def _has_status(schema: Manifest) -> bool:
    status = as_map(dig(schema, "properties", "status"))
    if not status:
        # A schema that spells out other fields would have named a status too.
        return bool(schema.get("x-kubernetes-preserve-unknown-fields")) and not dig(
            schema, "properties", "spec"
        )
    open_ended = ("properties", "additionalProperties", "x-kubernetes-preserve-unknown-fields")
    return status.get("type", "object") != "object" or any(map(status.get, open_ended))

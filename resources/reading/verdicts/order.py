"""The order in which evidence counts."""

from dataclasses import replace

from resources.reading.definition import Definition
from resources.reading.manifest import Manifest, as_list, as_map, as_text, as_time, dig
from resources.reading.profiles import Profile, Rule
from resources.reading.profiles.paths import absolute, finder
from resources.reading.verdicts.clues import message_in
from resources.reading.verdicts.evidence import Evidence
from resources.reading.verdicts.judgement import Judgement, Verdict
from resources.reading.verdicts.pauses import pause_switch
from resources.reading.verdicts.rules import first_rule, texts_at
from resources.reading.vocabulary import Signal, prose_sense, sense

_NOTHING_TO_JUDGE = Judgement(Verdict.NONE, "NoStatus", "This kind has no status to judge.", "")
_TROUBLE = {
    Signal.FAILED: Verdict.DEGRADED,
    Signal.ENDING: Verdict.TERMINATING,
    Signal.BUSY: Verdict.PROGRESSING,
    Signal.UNMET: Verdict.DEGRADED,
    Signal.SHORT: Verdict.PROGRESSING,
}
_QUIET = {
    Signal.UNSURE: Verdict.UNKNOWN,
    Signal.GOOD: Verdict.HEALTHY,
    Signal.BEGUN: Verdict.PROGRESSING,
}


def judge(manifest: Manifest, definition: Definition | None, profile: Profile) -> Judgement:
    found = _decide(manifest, definition, profile)
    if not profile.deadline:
        return found
    times = filter(None, map(as_time, texts_at(profile.deadline, manifest)))
    return replace(found, deadline=min(times, default=None))


def _decide(manifest: Manifest, definition: Definition | None, profile: Profile) -> Judgement:
    evidence = Evidence(manifest, profile)
    if evidence.metadata.get("deletionTimestamp"):
        return _terminating(evidence)
    rule = first_rule(manifest, profile)
    if rule and rule.verdict != "healthy":
        return _ruled(rule, evidence)
    if found := (
        pause_switch(manifest, profile)
        or evidence.best(Signal.PAUSED, Verdict.SUSPENDED)
        or evidence.behind()
    ):
        return found
    if rule:
        return _ruled(rule, evidence)
    if manifest.get("status") in (None, "", [], {}):
        return _without_status(evidence, definition)
    return (
        _first(_TROUBLE, evidence)
        or evidence.part_behind()
        or _first(_QUIET, evidence)
        or evidence.untroubled()
        or _without_evidence(evidence, definition)
    )


def _first(verdicts: dict[Signal, Verdict], evidence: Evidence) -> Judgement | None:
    for signal, verdict in verdicts.items():
        if signal in evidence.heard:
            return evidence.best(signal, verdict)
    return None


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
        or evidence.best(Signal.ENDING, Verdict.TERMINATING)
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
    reason = rule.reason or found.reason
    return Judgement(verdict, reason, message or found.message, found.field, found.since)


def _without_status(evidence: Evidence, definition: Definition | None) -> Judgement:
    if _lacks_status(definition):
        return _NOTHING_TO_JUDGE
    if definition and definition.schema and not evidence.metadata.get("finalizers"):
        message = "It has no status and no finalizer, so no operator seems to have seen it."
        return Judgement(Verdict.UNKNOWN, "NoStatus", message, ".status")
    # A finalizer shows an operator at work, and a manifest without its CRD is most often a new one.
    message = "No controller has written a status yet."
    return Judgement(Verdict.PROGRESSING, "NoStatusYet", message, ".status")


def _without_evidence(evidence: Evidence, definition: Definition | None) -> Judgement:
    if _lacks_status(definition):
        return _NOTHING_TO_JUDGE
    status = as_map(evidence.manifest.get("status"))
    told = message_in(status)
    if (signal := prose_sense(told)) in _TROUBLE:
        return Judgement(_TROUBLE[signal], signal.title(), told, ".status")
    if told.isalpha() and sense(told) is Signal.GOOD:
        return Judgement(Verdict.HEALTHY, told, told, ".status")
    # As on a Pod, a status gives a reason of its own only to explain what went wrong.
    reason = as_text(status.get("reason"))
    if reason and sense(reason) not in (Signal.GOOD, Signal.CALM, Signal.BUSY, Signal.PAUSED):
        word = reason if reason.isalnum() else "Failed"
        return Judgement(Verdict.DEGRADED, word, told, ".status.reason")
    awaited = any(holder.get("conditions") == [] for _, holder in evidence.maps)
    begun = Signal.CALM in evidence.heard or (status and not any(status.values()))
    if begun or (awaited and not evidence.statements):
        message = "The controller has begun a status, but has reported no outcome yet."
        return Judgement(Verdict.PROGRESSING, "NoStatusYet", message, ".status")
    message = told or "Nothing in its status says whether it works."
    return Judgement(Verdict.UNKNOWN, "NoEvidence", message, ".status")


def _lacks_status(definition: Definition | None) -> bool:
    return bool(definition and definition.schema and not _has_status(definition.schema))


def _has_status(schema: Manifest) -> bool:
    status = as_map(dig(schema, "properties", "status"))
    if not status:
        # A schema that spells out other fields would have named a status too.
        return bool(schema.get("x-kubernetes-preserve-unknown-fields")) and not dig(
            schema, "properties", "spec"
        )
    open_ended = ("properties", "additionalProperties", "x-kubernetes-preserve-unknown-fields")
    return status.get("type", "object") != "object" or any(map(status.get, open_ended))

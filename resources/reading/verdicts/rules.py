"""Step four: the rules, in order. The first that finds something decides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from resources.reading.definition import Definition
from resources.reading.field_paths import path_of
from resources.reading.manifest import Manifest, as_list, as_map, as_text, as_time
from resources.reading.profiles import Profile
from resources.reading.profiles.paths import absolute, finder
from resources.reading.verdicts import explain, generations, times
from resources.reading.verdicts.case import Case
from resources.reading.verdicts.checks import texts_at
from resources.reading.verdicts.classify.words import (
    FAULTS,
    TROUBLE,
    Role,
    Signal,
    prose_sense,
    sense,
)
from resources.reading.verdicts.decisions import Decision, cite
from resources.reading.verdicts.discounts import denies_failure
from resources.reading.verdicts.evidence import has_start, message_in
from resources.reading.verdicts.extract import text_in
from resources.reading.verdicts.judgement import Judgement, Verdict
from resources.reading.verdicts.sentences import sentence_at

_SWITCHES = ("hibernate", "pause", "paused", "stopped", "suspend", "suspended")
_POLICIES = ("runPolicy", "strategy", "updateStrategy")
_SPEC_KEYS = frozenset((*_SWITCHES, *_POLICIES))
_ANNOTATIONS = ("/paused", "/pause", "/pause-reconciliation", "/suspend", "/hibernation")


@dataclass(frozen=True)
class Rule:
    name: str
    decide: Callable[[Case], Decision | None]
    needs: tuple[Signal, ...] = ()  # It is tried only if some evidence has one of these.


def judge(manifest: Manifest, definition: Definition | None, profile: Profile) -> Judgement:
    case = Case(manifest, definition, profile)
    for rule in _rules_for(case.signals):
        if found := rule.decide(case):
            break
    assert found, "The last rule always decides."
    deadline, promise = times.deadline_of(case, found.verdict)
    finished_at, series = times.run_of(case)
    return Judgement(
        found.verdict,
        found.reason,
        found.message,
        found.field,
        found.since,
        deadline,
        rule=rule.name,
        # A kind that writes conditions only when something is wrong promises no outcome by that.
        reported=found.verdict is Verdict.HEALTHY or case.has_summary(),
        missing=found.missing or found.verdict is Verdict.UNKNOWN,
        promise=promise,
        finished_at=finished_at,
        series=series,
    )


def _being_deleted(case: Case) -> Decision | None:
    if not (deleted_at := case.metadata.get("deletionTimestamp")):
        return None
    reason, message = "Deleting", "It is being deleted."
    if finalizers := [name for name in as_list(case.metadata.get("finalizers")) if as_text(name)]:
        noun = "finalizer" if len(finalizers) == 1 else "finalizers"
        message = f"Its deletion waits for the {noun} {', '.join(finalizers)}."
    if complaints := case.saying(*FAULTS) or case.saying(Signal.UNMET, Signal.ENDING):
        complaint = cite(case, explain.clearest(complaints), Verdict.TERMINATING)
        reason, message = complaint.reason, f"{message} {complaint.message}"
    field = ".metadata.deletionTimestamp"
    return Decision(Verdict.TERMINATING, reason, message, field, as_time(deleted_at))


def _profile_rule(case: Case) -> Decision | None:
    """A rule that says healthy waits its turn, behind pauses and older generations."""
    return _profile_says(case) if case.rule and case.rule.verdict != "healthy" else None


def _profile_says(case: Case) -> Decision | None:
    if not (rule := case.rule):
        return None
    verdict = Verdict(rule.verdict)
    if verdict is Verdict.NONE and not (rule.reason or rule.message):
        return _nothing_to_judge(case)
    named = (o for o in case.conditions if o.condition and o.condition.type == rule.condition)
    if rule.condition and (condition := next(named, None)):
        found = cite(case, condition, verdict)
        message = condition.message
    else:
        path = next(iter(rule.when))
        value = next(iter(finder(path)(case.manifest)), None)
        word = value if isinstance(value, str) and value.isalnum() else verdict.title()
        found = Decision(verdict, word, sentence_at(path, value), absolute(path))
        message = ""
    message = next(texts_at(rule.message_from, case.manifest), rule.message) or message
    if verdict is not Verdict.HEALTHY:
        message = explain.with_detail(message, case.manifest, case.profile)
    found.reason, found.message = rule.reason or found.reason, message or found.message
    return found


def _paused_by_a_person(case: Case) -> Decision | None:
    spec = as_map(case.manifest.get("spec"))
    if not _SPEC_KEYS.isdisjoint(spec):
        holders = [(("spec",), spec), *((("spec", k), as_map(spec.get(k))) for k in _POLICIES)]
        for start, holder in holders:
            for key in _SWITCHES:
                if holder.get(key) is True and case.reads(trail := (*start, key)):
                    message = f"Its spec sets {key} to true."
                    return Decision(Verdict.SUSPENDED, "Paused", message, path_of(trail))
    for key, value in as_map(case.metadata.get("annotations")).items():
        if str(key).endswith(_ANNOTATIONS) and str(value).lower() in ("true", "on", ""):
            path = path_of(("metadata", "annotations", key))
            return Decision(Verdict.SUSPENDED, "Paused", f"The annotation {key} pauses it.", path)
    return None


def _stopped(case: Case) -> Decision | None:
    """An object that has stopped because it failed is degraded. A stopped one may lack things."""
    if Signal.FAILED in case.signals:
        return None
    return cite(case, explain.clearest(case.saying(Signal.PAUSED)), Verdict.SUSPENDED)


def _gives(name: str, verdict: Verdict, *signals: Signal, missing: bool = False) -> Rule:
    """The rule that evidence with one of these signals gives this verdict."""
    others = TROUBLE if verdict is Verdict.DEGRADED else ()

    def decide(case: Case) -> Decision:
        best = explain.clearest(case.saying(*signals), case.saying(*others) if others else ())
        found = cite(case, best, verdict)
        found.missing = missing
        return found

    return Rule(name, decide, signals)


def _still_running(case: Case) -> Decision | None:
    """A service is Running for good. A run that records its start will end, as will a reconcile."""
    for one in case.evidence:
        if one.holder.get("type") == "Running" and one.signal is Signal.GOOD:
            reconciling = one.reason == "Running" and "reconcil" in one.message.lower()
            summed_up = any(o.role is Role.SUMMARY for o in case.saying(Signal.GOOD))
            if not summed_up and (reconciling or has_start(case.status)):
                return cite(case, one, Verdict.PROGRESSING)
    return None


def _not_yet(case: Case) -> Decision | None:
    """It is not ready, gives no reason, and says that it is not degraded either."""
    if not denies_failure(case.evidence):
        return None
    unmet = case.saying(Signal.UNMET)
    if any(one.reason for one in unmet):
        return None
    return cite(case, explain.clearest(unmet), Verdict.PROGRESSING)


def _no_bad_news(case: Case) -> Decision | None:
    """A controller that has looked at the whole object has found nothing wrong."""
    looked = case.observed is not None and case.observed == case.generation
    calm = [o for o in case.saying(Signal.CALM) if looked or o.holder.get("type") == "Degraded"]
    return cite(case, calm[0], Verdict.HEALTHY) if calm else None


def _no_outcome_expected(case: Case) -> Decision | None:
    outcome = case.profile.outcome
    if outcome == "none" or not (case.hints.offers_outcome or outcome):
        return _nothing_to_judge(case)
    return None


def _nothing_to_judge(case: Case) -> Decision:
    if case.status:
        return Decision(Verdict.NONE, "NoStatus", "Its status holds data, and no health.", "")
    return Decision(Verdict.NONE, "NoStatus", "This kind has no status to judge.", "")


def _no_status(case: Case) -> Decision | None:
    if case.manifest.get("status") not in (None, "", [], {}):
        return None
    # A manifest without its CRD is most often a new one, and a finalizer shows an operator at work.
    seen = case.profile.outcome == "promised" and case.metadata.get("finalizers")
    verdict = Verdict.PROGRESSING if seen or not case.hints.known else Verdict.UNKNOWN
    reason = "NoStatusYet" if verdict is Verdict.PROGRESSING else "NoStatus"
    return Decision(verdict, reason, "No controller has written a status.", ".status", missing=True)


def _only_words(case: Case) -> Decision | None:
    """The status has nothing but a message or a reason."""
    told, reason = message_in(case.status), text_in(case.status.get("reason"))
    if not told or not all(case.reads(("status", key)) for key in ("message", "reason")):
        return None
    if (signal := prose_sense(told)) is not Signal.SILENT:
        verdict = Verdict.DEGRADED if signal is Signal.FAILED else Verdict.PROGRESSING
        return Decision(verdict, signal.title(), told, ".status")
    if told.isalpha() and sense(told) is Signal.GOOD:
        return Decision(Verdict.HEALTHY, told, told, ".status")
    # As on a Pod, a status gives a reason of its own only to explain what went wrong.
    if reason and sense(reason) not in (Signal.GOOD, Signal.CALM, Signal.BUSY, Signal.PAUSED):
        word = reason if reason.isalnum() else "Failed"
        return Decision(Verdict.DEGRADED, word, told, ".status.reason")
    return None


def _status_begun(case: Case) -> Decision | None:
    awaited = not case.conditions and any(holder.get("conditions") == [] for _, holder in case.maps)
    if awaited or Signal.CALM in case.signals or (case.status and not any(case.status.values())):
        message = "The controller has begun a status, but has reported no outcome."
        return Decision(Verdict.PROGRESSING, "NoStatusYet", message, ".status", missing=True)
    return None


def _no_evidence(case: Case) -> Decision:
    message = message_in(case.status) or "Nothing in its status says whether it works."
    return Decision(Verdict.UNKNOWN, "NoEvidence", message, ".status")


RULES = (
    Rule("being-deleted", _being_deleted),
    Rule("profile-rule", _profile_rule),
    Rule("paused-by-a-person", _paused_by_a_person),
    Rule("stopped", _stopped, needs=(Signal.PAUSED,)),
    Rule("older-generation", generations.older_generation),
    Rule("profile-says-healthy", _profile_says),
    _gives("failed", Verdict.DEGRADED, *FAULTS),
    _gives("ending", Verdict.TERMINATING, Signal.ENDING),
    _gives("busy", Verdict.PROGRESSING, Signal.BUSY),
    Rule("still-running", _still_running, needs=(Signal.GOOD,)),
    Rule("not-yet", _not_yet, needs=(Signal.UNMET,)),
    _gives("unmet", Verdict.DEGRADED, Signal.UNMET),
    _gives("short", Verdict.PROGRESSING, Signal.SHORT),
    Rule("older-summary", generations.older_summary),
    _gives("unsure", Verdict.UNKNOWN, Signal.UNSURE),
    _gives("works", Verdict.HEALTHY, Signal.GOOD),
    Rule("no-outcome-expected", _no_outcome_expected),
    _gives("first-steps", Verdict.PROGRESSING, Signal.BEGUN, missing=True),
    Rule("no-bad-news", _no_bad_news, needs=(Signal.CALM,)),
    Rule("no-status", _no_status),
    Rule("only-words", _only_words),
    Rule("status-begun", _status_begun),
    Rule("no-evidence", _no_evidence),
)


@cache
def _rules_for(signals: frozenset[Signal]) -> list[Rule]:
    return [rule for rule in RULES if not rule.needs or not signals.isdisjoint(rule.needs)]

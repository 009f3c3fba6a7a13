"""What the words that controllers use for phases, reasons and condition types convey.

Nothing here names a kind. `ImagePullBackOff`, `IMAGE_PULL_BACK_OFF` and "image pull back-off" all
split into the same words, so one entry covers every operator's spelling.
"""

import re
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise


class Signal(StrEnum):
    """What one word, field or condition says of its object."""

    FAILED = "failed"
    UNMET = "unmet"  # not as it should be, with no word on whether that will pass
    BUSY = "busy"
    ENDING = "ending"
    PAUSED = "paused"
    UNSURE = "unsure"
    GOOD = "good"
    CALM = "calm"  # nothing is wrong, which is less than "it works"
    SILENT = "silent"


class Role(StrEnum):
    """What a condition's type asserts when its status is True."""

    SUMMARY = "summary"
    POSITIVE = "positive"
    NEGATIVE = "negative"
    BUSY = "busy"
    PAUSED = "paused"
    IGNORED = "ignored"
    OTHER = "other"


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FAILED = _set("""
    abort aborted abnormal backoff bad broken canceled cancelled conflict conflicted conflicting
    conflicts corrupt corrupted crash crashed crashing crashloop critical damaged dead degraded
    denied deny duplicate duplicated err errored error errors evicted exceeded exception exhausted
    expired fail failed failing failure failures fatal fault faulted faulty forbidden illegal
    impaired inaccessible inadmissible incompatible inconsistent incorrect infeasible insufficient
    invalid irrecoverable killed lost malformed misconfiguration misconfigured mismatch missing
    nonexistent offline oom orphaned outage overloaded panic problem red refused rejected revoked
    stalled stuck throttled timedout timeout unable unauthenticated unauthorized unhealthy
    unprocessable unreachable unrecognized unrecoverable unresolvable unresolved unresponsive
    unsatisfiable unschedulable unsuccessful unsupported violated violation violations wrong
    notfound cannot disconnected
""")
_UNMET = _set("""
    blocked down drifted inactive incomplete notready partial partially unavailable unbound
    unready unsatisfied unsynced warning yellow
""")
_BUSY = _set("""
    await awaiting inprogress init initial initiated inqueue migration new ongoing outdated pending
    progress provision queued reconcile requested requeue requeued retry rollout scheduled
    start started startup submitted transition underway wait
""")
# These name the work, not its outcome: ReconcileSuccess is good, and a bare Reconcile is busy.
_WORK = _set("""
    init initial migration new provision reconcile requested retry rollout scheduled start started
    startup submitted transition
""")
_ENDING = _set("""
    decommissioning deleted deleting deprovisioning destroying terminating uninstalling
""")
_PAUSED = _set("""
    asleep frozen halted hibernated hibernating hibernation hold pause paused sleeping standby
    stopped suspend suspended
""")
_GOOD = _set("""
    accepted active admitted allocated alive applied approved assigned associated attached
    authenticated authorized available bound complete completed compliant configured connected
    created current deployed done enabled enforced established exists finished found green healthy
    idle imported initialized installed issued live loaded normal ok online operational passed
    passing programmed promoted propagated provisioned published reachable ready reconciled
    registered released resolved running satisfied served serving stable steady succeed succeeded
    success successful successfully sufficient sync synced synchronized up updated upgraded
    valid validated verified working
""")
# Words in -ing that name a thing or a steady state rather than work under way.
_NOT_WORK = _set("""
    alerting archiving autoscaling balancing billing binding caching during encoding existing
    forwarding leading listening logging mapping matching monitoring networking nothing peering
    ping reporting ring routing setting sharding signing streaming string thing tracing using
    warning watching
""")
_NEGATIONS = _set("no non not never without")
_NEEDLESS = _set("applicable enabled needed requested required used")
_OPTIONAL = _set("disabled ignored skipped unused")
_JOINED = {
    ("back", "off"): "backoff",
    ("in", "progress"): "inprogress",
    ("timed", "out"): "timedout",
    ("time", "out"): "timeout",
    ("could", "not"): "cannot",
    ("can", "not"): "cannot",
    ("rolled", "back"): "failed",
    ("too", "many"): "exceeded",
    ("not", "yet"): "pending",
    ("out", "of"): "not",
    ("up", "to"): "current",
    ("as", "expected"): "ok",
    ("in", "use"): "active",
    ("in", "service"): "active",
    ("shut", "down"): "stopped",
    ("powered", "off"): "stopped",
}
# To lack one of these is a fault in itself, where NotReady may be a matter of time.
_ESSENTIAL = _set("""
    accepted allowed authorized compliant enough exist exists found healthy match matching
    permitted reachable structural such supported valid
""")
_SUMMARIES = _set("""
    available complete completed healthy ready succeeded success successful
""")
_ADVICE = _set("""
    deprecated deprecation info limited migratable recommendation upgradeable warning warnings
""")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A controller says what matters first, and the cache must not hold whole stack traces.
_LONGEST = 200


def split(text: str) -> list[str]:
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(text[:_LONGEST])):
        if words and (words[-1], word) in _JOINED:
            words[-1] = _JOINED[words[-1], word]
        else:
            words.append(word)
    return words


def _is_work(word: str) -> bool:
    return word.endswith("ing") and not (
        word in _NOT_WORK or word in _GOOD or word in _FAILED or word in _PAUSED or word in _ENDING
    )


def sense(text: str) -> Signal:
    """What a phase or a reason conveys."""
    return _sense(text[:_LONGEST])


@lru_cache(maxsize=8192)
def _sense(text: str) -> Signal:
    words = split(text)
    negation = next((at for at, word in enumerate(words) if word in _NEGATIONS), len(words))
    plain, denied = set(words[:negation]), set(words[negation + 1 :])
    waits = bool(plain & (_BUSY - _WORK))
    if plain & _FAILED or (denied & _ESSENTIAL and not waits and not denied & _FAILED):
        return Signal.FAILED
    if plain & _PAUSED:
        return Signal.PAUSED
    if plain & _ENDING:
        return Signal.ENDING
    if waits or denied & {"started", "initialized"}:
        return Signal.BUSY
    if denied & (_FAILED | _PAUSED | _NEEDLESS) or plain & _OPTIONAL:
        return Signal.CALM
    if denied or plain & _UNMET:
        return Signal.BUSY if plain & {"dependency", "dependencies"} else Signal.UNMET
    if words and words[-1] in _GOOD and not _is_work(words[0]):
        return Signal.GOOD
    if any(map(_is_work, plain)) and not plain & {"complete", "completed", "succeeded", "done"}:
        return Signal.BUSY
    if plain & _GOOD:
        return Signal.GOOD
    if plain & _WORK:
        return Signal.BUSY
    return Signal.UNSURE if plain & {"unknown", "unmanaged"} else Signal.SILENT


def prose_sense(message: str) -> Signal:
    """Whether a sentence tells of failure or of waiting. Prose is too loose to tell more."""
    words = split(message)
    for before, word in pairwise(["", *words]):
        if word in _ESSENTIAL if before in _NEGATIONS else word in _FAILED:
            return Signal.FAILED
        if word in _BUSY - _WORK or word in ("waiting", "yet"):
            return Signal.BUSY
    return Signal.BUSY if words and (_is_work(words[0]) or _is_work(words[-1])) else Signal.SILENT


@lru_cache(maxsize=4096)
def role_of(condition_type: str) -> Role:
    # A type may carry a prefix, as in `example.com/Ready` and `ACK.Terminal`.
    words = split(condition_type.rpartition("/")[2].rpartition(".")[2])
    if not words:
        return Role.OTHER
    if len(words) == 1 and words[0] in _SUMMARIES:
        return Role.SUMMARY
    if _ADVICE.intersection(words):
        return Role.IGNORED
    if words[-1] in ("pressure", "terminal", "recoverable"):
        return Role.POSITIVE if words[0] in _NEGATIONS else Role.NEGATIVE
    match sense(" ".join(words)):
        case Signal.FAILED | Signal.UNMET:
            return Role.NEGATIVE
        case Signal.BUSY | Signal.ENDING:
            return Role.BUSY
        case Signal.PAUSED:
            return Role.PAUSED
        case Signal.GOOD:
            return Role.POSITIVE
        case Signal.CALM if _FAILED.intersection(words):
            return Role.POSITIVE
    return Role.OTHER

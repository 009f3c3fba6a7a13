"""What the words that controllers use for phases, reasons and condition types convey.

Nothing here names a kind. `ImagePullBackOff`, `IMAGE_PULL_BACK_OFF` and "image pull back-off" all
split into the same words, so one entry covers every operator's spelling.
"""

import re
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

from resources.reading.verdicts.classify import lexicon as known


class Signal(StrEnum):
    """What one word, field or condition says of its object."""

    FAILED = "failed"
    MISSING = "missing"  # something that it needs is not there, or is refused
    UNMET = "unmet"  # not as it should be, with no word on whether that will pass
    BUSY = "busy"
    SHORT = "short"  # a count or a flag that has not got there
    ENDING = "ending"
    PAUSED = "paused"
    UNSURE = "unsure"
    GOOD = "good"
    CALM = "calm"  # nothing is wrong, which is less than "it works"
    BEGUN = "begun"  # a step on the way has been taken
    SILENT = "silent"


FAULTS = (Signal.FAILED, Signal.MISSING)
TROUBLE = (*FAULTS, Signal.UNMET)


class Role(StrEnum):
    """What a condition's type asserts when its status is True."""

    SUMMARY = "summary"
    POSITIVE = "positive"
    NEGATIVE = "negative"
    BUSY = "busy"
    PAUSED = "paused"
    IGNORED = "ignored"
    OTHER = "other"


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A controller says what matters first, and the caches must not hold whole stack traces.
_LONGEST = 200
# How the API server, and the clouds behind operators, say that a thing is absent or refused.
_OBSTACLE = re.compile(
    r"not ?found|(?:does ?n[o']t|do not) exist|no such |forbidden|denied|unauthori[sz]ed"
    r"|refused|exceeded quota|quota exceeded"
)


@lru_cache(maxsize=8192)
def _split(text: str) -> tuple[str, ...]:
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(text.replace("n't", " not"))):
        if words and (words[-1], word) in known.JOINED:
            words[-1] = known.JOINED[words[-1], word]
        else:
            words.append(word)
    return tuple(words)


def split(text: str) -> tuple[str, ...]:
    return _split(text[:_LONGEST])


def _is_work(word: str) -> bool:
    return word.endswith("ing") and word not in known.NOT_WORK


def sense(text: str) -> Signal:
    """What a phase or a reason conveys."""
    return _sense(text[:_LONGEST])


@lru_cache(maxsize=8192)
def _sense(text: str) -> Signal:
    words = split(text)
    negation = next((at for at, word in enumerate(words) if word in known.NEGATIONS), len(words))
    plain, denied = set(words[:negation]), set(words[negation + 1 :])
    if plain & known.BROKEN:
        over = not denied and words[-1] in known.OVER and words[-2] in known.BROKEN
        return Signal.CALM if over else Signal.FAILED
    if plain & known.CONSENT and plain & (known.WAITING | {"requires", "required"}):
        return Signal.PAUSED
    if plain & known.PAUSED:
        return Signal.PAUSED
    if plain & known.ENDING and not denied:
        return Signal.ENDING
    if plain & known.WAITING or denied & {"initialized", "started", "uptodate", "yet"}:
        return Signal.BUSY
    if denied & (known.FAILED | known.PAUSED | known.NEEDLESS | known.WAITING):
        return Signal.CALM
    if plain & known.ABSENT or denied & known.PRESENT:
        return Signal.MISSING
    if denied & known.ESSENTIAL:
        return Signal.FAILED
    if plain & known.OPTIONAL:
        return Signal.CALM
    # PodsNotReady waits for something else, where a bare NotReady only repeats the status.
    if "ready" in denied and len(words) > 2:
        return Signal.SHORT
    if denied or plain & known.UNMET:
        return Signal.UNMET
    if plain & known.AMBER:
        return Signal.SHORT
    if plain & known.DONE or (words and words[-1] in known.GOOD and not _is_work(words[0])):
        return Signal.GOOD
    if any(map(_is_work, plain)):
        return Signal.BUSY
    if plain & known.UNSURE:
        return Signal.UNSURE
    if plain & known.GOOD:
        return Signal.GOOD
    # In BootstrapRemoved, something has happened to the work. It is not under way.
    named_work = plain & known.WORK and (words[-1] in known.WORK or not words[-1].endswith("ed"))
    return Signal.BUSY if named_work else Signal.SILENT


def prose_sense(message: str) -> Signal:
    """Whether a sentence tells first of failure or of waiting. Prose is too loose for more."""
    words = split(message)
    for before, word in pairwise(["", *words]):
        if word in (known.ESSENTIAL if before in known.NEGATIONS else known.FAILED):
            return Signal.FAILED
        if word in known.WAITING or word == "yet":
            return Signal.BUSY
    return Signal.BUSY if words and (_is_work(words[0]) or _is_work(words[-1])) else Signal.SILENT


def opens_with_error(message: str) -> bool:
    """As Go's wrapped errors do: "failed to get the Secret: ..."."""
    return not known.OPENINGS.isdisjoint(split(message)[:1])


def opens_with_work(message: str) -> bool:
    """As "Issuing certificate as Secret does not exist" does: the controller is mending it."""
    return any(_is_work(word) and word not in known.WAITING for word in split(message)[:1])


def while_waiting(message: str) -> Signal:
    """What a wait amounts to, given its message. Waiting will not mend an error or an absence."""
    if not message:
        return Signal.BUSY
    if opens_with_error(message):
        return Signal.FAILED
    # Wrapped errors put their root last.
    if _OBSTACLE.search(message[-2 * _LONGEST :].lower()) and not opens_with_work(message):
        return Signal.MISSING
    # To wait for an approval is to wait for a person.
    words = split(message)
    return Signal.PAUSED if "approval" in words and "waiting" in words else Signal.BUSY


def when_stopped(message: str) -> Signal:
    """What a stop amounts to, given its message."""
    return Signal.PAUSED if known.ERRORS.isdisjoint(split(message)) else Signal.FAILED


@lru_cache(maxsize=4096)
def type_words(condition_type: str) -> tuple[str, ...]:
    """Without the prefix that `example.com/Ready` and `ACK.Terminal` have."""
    return split(condition_type.rpartition("/")[2].rpartition(".")[2])


@lru_cache(maxsize=4096)
def role_of(condition_type: str) -> Role:
    words = type_words(condition_type)
    if not words:
        return Role.OTHER
    last = words[-1]
    negated = words[0] == "partially" or not known.NEGATIONS.isdisjoint(words)
    if len(words) == 1 and last in known.SUMMARIES:
        return Role.SUMMARY
    if known.ADVICE.intersection(words):
        return Role.IGNORED
    if last in known.OPTIONAL:
        return Role.PAUSED if len(words) == 1 else Role.IGNORED
    if last in known.HAZARDS:
        return Role.POSITIVE if negated else Role.NEGATIVE
    # The last word decides: ErrorBudgetAvailable is good news.
    if not negated and last in known.INCIDENTAL - known.NOTICES:
        return Role.OTHER
    if not negated and last in known.GOOD - known.NOTICES:
        return Role.POSITIVE
    match sense(" ".join(words)):
        case Signal.FAILED | Signal.MISSING | Signal.UNMET | Signal.SHORT:
            return Role.NEGATIVE
        case Signal.BUSY | Signal.ENDING:
            return Role.BUSY
        case Signal.PAUSED:
            return Role.PAUSED
        case Signal.CALM if known.FAILED.intersection(words):
            return Role.POSITIVE
    return Role.OTHER

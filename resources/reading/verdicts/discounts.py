"""Step three: sets aside the evidence that other evidence outweighs.

Each discount says whether one piece of evidence is to be set aside. DISCOUNTS names them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from resources.reading.verdicts.classify import lexicon as known
from resources.reading.verdicts.classify.words import FAULTS, Role, Signal, sense, split, type_words
from resources.reading.verdicts.evidence import Evidence, Reach

_AT_REST = (Signal.PAUSED, Signal.ENDING, Signal.UNSURE)
_HARMLESS = (Signal.GOOD, Signal.CALM)


@dataclass(slots=True)
class Context:
    """What the evidence about the whole object amounts to."""

    everything: list[Evidence]
    whole: list[Evidence]
    good: list[Evidence]
    summaries: list[Evidence]  # the good ones, such as Ready=True


@dataclass(frozen=True)
class Discount:
    name: str
    reaches: tuple[Reach, ...]  # of the evidence that it can set aside
    applies: Callable[[Evidence, Context], bool]


def weigh(found: list[Evidence]) -> list[Evidence]:
    """The evidence that counts."""
    if len(found) > 1:
        found = _latest(found)
    doubtful = [one for one in found if one.signal not in _HARMLESS or one.reach is Reach.PAST]
    if not doubtful or (len(found) == 1 and found[0].reach is Reach.WHOLE):
        return found
    whole = [one for one in found if one.reach is Reach.WHOLE]
    good = [one for one in whole if one.signal is Signal.GOOD]
    context = Context(found, whole, good, [one for one in good if one.role is Role.SUMMARY])
    aside = set()
    for one in doubtful:
        for discount in DISCOUNTS:
            if one.reach in discount.reaches and discount.applies(one, context):
                aside.add(id(one))
                break
    return [one for one in found if id(one) not in aside] if aside else found


def _history(one: Evidence, context: Context) -> bool:
    """What is over, or tells of one stage alone, is heard only if nothing else speaks."""
    return (
        one.signal in _AT_REST
        or one.condition is not None
        or any(o.reach < Reach.PAST and o.signal is not Signal.CALM for o in context.everything)
    )


def _old_error(one: Evidence, context: Context) -> bool:
    """A success may leave lastError standing. A mere phase such as Bound is no success."""
    return bool(context.good if one.condition else context.summaries)


def _step_of_a_success(one: Evidence, context: Context) -> bool:
    """Steps may have failed on the way to a run's success."""
    return one.condition is None and any(
        not o.condition and o.reason.lower() in known.DONE for o in context.good
    )


def _part_at_rest(one: Evidence, context: Context) -> bool:
    """One part that is paused, going or unknown does not make the whole so."""
    if one.signal not in _AT_REST:
        return False
    working = (Signal.GOOD, Signal.BUSY)
    peers = (o for o in context.everything if len(o.trail) == len(one.trail))
    return bool(one.condition or context.summaries) or (
        one.signal is not Signal.UNSURE and any(o.signal in working for o in peers)
    )


def _part_in_motion(one: Evidence, context: Context) -> bool:
    """Where the whole has an outcome, a field of one part counts only if it has failed."""
    if one.condition or one.signal in FAULTS:
        return False
    if context.summaries or not context.good:
        return bool(context.summaries)
    # Short of a summary, the counts of the parts stand, and status.updateStatus outweighs a count.
    if one.signal is Signal.SHORT:
        return len(one.trail) > 4
    return len(one.trail) > 2 or not all(o.fact for o in context.good)


def _advice(one: Evidence, context: Context) -> bool:
    """Beside a good summary, a condition of severity Info is advice."""
    return bool(context.summaries) and one.holder.get("severity") == "Info"


def _does_not_apply(one: Evidence, context: Context) -> bool:
    """Controllers list each condition as Unknown at first, and leave those that do not apply."""
    return (
        bool(context.summaries)
        and one.role is Role.POSITIVE
        and one.holder.get("status") == "Unknown"
        and one.signal is Signal.BUSY
        and sense(one.reason) is not Signal.BUSY
    )


def _incidental(one: Evidence, context: Context) -> bool:
    """Beside good evidence, a condition of unknown meaning counts only if it has failed."""
    if not context.good or one.role is not Role.OTHER or one.signal in FAULTS:
        return False
    # Beside single features that work, one that explains why it does not work still counts.
    explained = one.holder.get("status") != "True" and bool(one.reason or one.message)
    enough = (Role.SUMMARY, None) if explained else (Role.SUMMARY, Role.POSITIVE, None)
    return any(o.role in enough for o in context.good)


def _feature_is_off(one: Evidence, context: Context) -> bool:
    """Available=True and Degraded=False outweigh one feature that is off, such as Encrypted."""
    if not context.summaries or one.role not in (Role.POSITIVE, Role.PAUSED, Role.OTHER):
        return False
    off = one.signal is Signal.UNMET or "unsupported" in split(one.reason)
    return off and denies_failure(context.everything)


def _being_mended(one: Evidence, context: Context) -> bool:
    """Work is under way for the very reason for which something is not ready."""
    return one.signal in (Signal.MISSING, Signal.UNMET) and any(
        o.role is Role.BUSY and o.signal is Signal.BUSY and o.reason and o.reason == one.reason
        for o in context.whole
    )


def _finished_step(one: Evidence, context: Context) -> bool:
    """Some controllers add Initializing, then Ready, and never set the first to False."""
    if (
        not context.good
        or one.role is not Role.BUSY
        or one.signal is not Signal.BUSY
        or not one.condition
    ):
        return False
    unready = any(o.role is Role.SUMMARY and o.signal is not Signal.GOOD for o in context.whole)
    if unready or one.condition.type == "Progressing":
        return False
    if not known.RECURRING.isdisjoint(type_words(one.condition.type)):
        return any(_moment(o) > _moment(one) > 0 for o in context.summaries)
    if context.summaries:
        return any(_moment(o) >= _moment(one) for o in context.summaries)
    return any(not o.condition or _moment(o) > _moment(one) > 0 for o in context.good)


DISCOUNTS = (
    Discount("history", (Reach.PAST,), _history),
    Discount("old-error", (Reach.HINT,), _old_error),
    Discount("step-of-a-success", (Reach.PART, Reach.HINT), _step_of_a_success),
    Discount("part-at-rest", (Reach.PART,), _part_at_rest),
    Discount("part-in-motion", (Reach.PART,), _part_in_motion),
    Discount("advice", (Reach.WHOLE, Reach.PART), _advice),
    Discount("does-not-apply", (Reach.WHOLE, Reach.PART), _does_not_apply),
    Discount("incidental", (Reach.WHOLE, Reach.PART), _incidental),
    Discount("feature-is-off", (Reach.WHOLE,), _feature_is_off),
    Discount("being-mended", (Reach.WHOLE,), _being_mended),
    Discount("finished-step", (Reach.WHOLE,), _finished_step),
)


def denies_failure(found: list[Evidence]) -> bool:
    """The controller has a condition for failure, such as Degraded, and that is False."""
    return any(
        one.signal is Signal.CALM
        and one.reach is Reach.WHOLE
        and one.condition is not None
        and not known.BROKEN.isdisjoint(split(one.condition.type))
        for one in found
    )


def _latest(found: list[Evidence]) -> list[Evidence]:
    """A list that repeats a type is a log, in which a newer entry replaces an older one."""
    keys = [(one.trail, one.condition.type) for one in found if one.condition]
    if len(set(keys)) == len(keys):
        return found
    lists: dict[object, list[Evidence]] = {}
    for one in found:
        lists.setdefault(one.trail, []).append(one)
    kept = []
    for entries in lists.values():
        newest = {o.condition.type: o for o in sorted(entries, key=_moment) if o.condition}
        if len(newest) < len(entries) and all(map(_moment, entries)):
            # If nothing is ever set to False, each entry also ends those of other types.
            never_false = all(one.holder.get("status") == "True" for one in entries)
            since = max(map(_moment, entries)) if never_false else 0
            entries = [one for one in newest.values() if _moment(one) >= since]
        kept += entries
    return kept


def _moment(one: Evidence) -> float:
    changed_at = one.condition and one.condition.changed_at
    return changed_at.timestamp() if changed_at else 0

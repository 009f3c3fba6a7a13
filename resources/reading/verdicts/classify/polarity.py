"""What one condition says of its object, by its type, status, reason and message."""

from resources.reading.profiles import Profile
from resources.reading.verdicts.classify import lexicon as known
from resources.reading.verdicts.classify.words import (
    FAULTS,
    Role,
    Signal,
    opens_with_error,
    opens_with_work,
    prose_sense,
    role_of,
    sense,
    split,
    type_words,
    when_stopped,
    while_waiting,
)
from resources.reading.verdicts.evidence import Evidence, Reach, is_past
from resources.reading.verdicts.extract import StatusCondition

# What the meanings in a profile stand for.
SIGNALS = {
    "degraded": Signal.FAILED,
    "progressing": Signal.BUSY,
    "terminating": Signal.ENDING,
    "unknown": Signal.UNSURE,
    "suspended": Signal.PAUSED,
    "healthy": Signal.GOOD,
    "ignored": Signal.SILENT,
}


def classify_condition(one: StatusCondition, generation: int | None, profile: Profile) -> Evidence:
    named = profile.conditions.get(one.type.lower())
    role = Role(named) if named else role_of(one.type)
    signal = Signal.SILENT
    if role is not Role.IGNORED:
        given = (profile.messages or profile.reasons) and _by_profile(one, profile)
        signal = given or _by_role(one, role)
    reach = Reach.WHOLE
    if len(one.trail) > 2:
        reach = Reach.PAST if any(map(is_past, one.trail)) else Reach.PART
    elif one.status == "False" and role is Role.NEGATIVE and signal is Signal.FAILED:
        reach = Reach.HINT  # The error may be one that is over.
    outdated = bool(one.generation and generation and one.generation < generation)
    return Evidence(
        signal,
        reach,
        one.reason,
        one.message,
        one.trail,
        one.fields,
        condition=one,
        role=role,
        outdated=outdated and role is not Role.IGNORED,
    )


def _by_profile(one: StatusCondition, profile: Profile) -> Signal | None:
    for start, meaning in profile.messages.items():
        if one.message.startswith(start):
            return SIGNALS[meaning]
    reasons = profile.reasons
    given = reasons.get(f"{one.type}/{one.reason}".lower()) or reasons.get(one.reason.lower())
    return SIGNALS[given] if given else None


def _by_role(one: StatusCondition, role: Role) -> Signal:
    if one.status not in ("True", "False", "Unknown", ""):
        said = sense(one.status)  # as in Available=Degraded
        return Signal.UNSURE if said is Signal.SILENT and role is Role.SUMMARY else said
    # A condition with no status at all asserts its type by being there.
    status = one.status or ("Unknown" if "status" in one.fields else "True")
    return _BY_ROLE[role](one, status, sense(one.reason))


def _positive(one: StatusCondition, status: str, said: Signal) -> Signal:
    """Such as Synced."""
    if status == "False":
        return Signal.SILENT if said is Signal.CALM else _why_not(one, said)
    # A reason can contradict the status, as in Complete=True with the reason Failed.
    if said is Signal.FAILED:
        return said
    # If it is Unknown because something has stopped, that is the reporter and not the object.
    if said is Signal.PAUSED and (status == "True" or "stopped" not in split(one.reason)):
        return when_stopped(one.message)
    return Signal.GOOD if status == "True" else while_waiting(one.message)


def _summary(one: StatusCondition, status: str, said: Signal) -> Signal:
    """Such as Ready. Unlike a single feature, the whole cannot be off without that mattering."""
    if status == "False" and said is Signal.CALM:
        return Signal.PAUSED if "disabled" in split(one.reason) else _why_not(one, said)
    return _positive(one, status, said)


def _negative(one: StatusCondition, status: str, said: Signal) -> Signal:
    """Such as Degraded or NotReady."""
    if status == "False":
        return Signal.FAILED if opens_with_error(one.message) else Signal.CALM
    if status == "Unknown":
        return Signal.SILENT
    if sense(one.type) not in (Signal.UNMET, Signal.SHORT):
        return Signal.FAILED
    # To be blocked or down is wanted, if the reason calls it a success.
    return Signal.SILENT if _is_done(one.reason) else _why_not(one, said)


def _busy(one: StatusCondition, status: str, said: Signal) -> Signal:
    """Such as Progressing or Deleting."""
    if said is Signal.FAILED:
        return said
    if status != "True":
        waits = status == "Unknown" and prose_sense(one.message) is Signal.BUSY
        return Signal.BUSY if waits else Signal.SILENT
    # A Deployment, and all that imitates it, stays Progressing once it has arrived.
    arrived = said is Signal.GOOD and not one.reason.endswith(("Updated", "Created"))
    if said is Signal.PAUSED or (arrived and one.type == "Progressing"):
        return said
    if _is_done(one.reason):
        return Signal.SILENT
    return Signal.ENDING if sense(one.type) is Signal.ENDING else while_waiting(one.message)


def _paused(one: StatusCondition, status: str, said: Signal) -> Signal:
    """Such as Paused. A controller that has given up has failed."""
    if status != "True":
        return Signal.SILENT
    return said if said is Signal.FAILED else when_stopped(one.message)


def _other(one: StatusCondition, status: str, said: Signal) -> Signal:
    """A type that the lexicon does not know, or one that may be False on a working object."""
    if said is Signal.FAILED or (said is Signal.MISSING and status != "True"):
        return said
    last = (type_words(one.type) or ("",))[-1]
    wanted = last in known.GOOD or last.endswith(("ed", "able"))
    if status == "False":
        harmless = said in (Signal.CALM, Signal.GOOD) or one.fields.get("severity") == "Info"
        if harmless or not wanted:
            return Signal.SILENT
        # A type such as Migratable tells what the object can do, and "cannot" is no failure there.
        return Signal.UNMET if last.endswith("able") else _why_not(one, said)
    if status == "Unknown":
        return Signal.BUSY if wanted or said is Signal.BUSY else Signal.SILENT
    if last in known.MILESTONES:
        return Signal.BEGUN
    if said is Signal.BUSY:
        return said
    good = last in known.GOOD or last.endswith("able") or said is Signal.GOOD
    return Signal.GOOD if good else Signal.SILENT


def _why_not(one: StatusCondition, said: Signal) -> Signal:
    """What it means that something wanted does not hold."""
    severity = one.fields.get("severity")
    if severity == "Error":
        return Signal.FAILED
    if said is Signal.MISSING and opens_with_work(one.message):
        return Signal.BUSY
    if said in (*FAULTS, Signal.ENDING):
        return said
    if said is Signal.PAUSED:
        return when_stopped(one.message)
    if severity == "Info":
        return Signal.BUSY
    told = Signal.BUSY if said is Signal.BUSY else prose_sense(one.message)
    if told is Signal.FAILED:
        return told
    if told is Signal.BUSY or said is Signal.SHORT:
        return while_waiting(one.message)
    unexplained = len(split(one.reason) + split(one.message)) < 5
    eventual = not known.EVENTUAL.isdisjoint(type_words(one.type)[-1:])
    return Signal.SHORT if unexplained and eventual else Signal.UNMET


def _is_done(reason: str) -> bool:
    return sense(reason) is Signal.GOOD and not known.DONE.isdisjoint(split(reason)[-1:])


_BY_ROLE = {
    Role.SUMMARY: _summary,
    Role.POSITIVE: _positive,
    Role.NEGATIVE: _negative,
    Role.BUSY: _busy,
    Role.PAUSED: _paused,
    Role.OTHER: _other,
}

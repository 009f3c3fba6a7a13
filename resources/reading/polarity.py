"""What one condition says of its object, given its type, status, reason and message."""

from resources.reading import lexicon as known
from resources.reading.manifest import Manifest
from resources.reading.profiles import Profile
from resources.reading.vocabulary import (
    Role,
    Signal,
    opens_with_error,
    prose_sense,
    sense,
    split,
    type_words,
)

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
_EVENTUAL = ("complete", "completed", "finished", "provided", "reconciled", "stable", "synced")


def signal_of(
    name: str,
    role: Role,
    status: str,
    reason: str,
    message: str,
    fields: Manifest,
    profile: Profile,
) -> Signal:
    if role is Role.IGNORED:
        return Signal.SILENT
    for start, meaning in profile.messages.items():
        if message.startswith(start):
            return SIGNALS[meaning]
    if reason in profile.reasons:
        return SIGNALS[profile.reasons[reason]]
    signal = _by_role(name, role, status, reason, message, fields)
    # To wait for an approval is to wait for a person.
    if signal is Signal.BUSY and "approval" in message and "waiting" in split(f"{name} {message}"):
        return Signal.PAUSED
    return signal


def _by_role(
    name: str, role: Role, status: str, reason: str, message: str, fields: Manifest
) -> Signal:
    if status not in ("True", "False", "Unknown", ""):
        said = sense(status)
        return Signal.UNSURE if said is Signal.SILENT and role is Role.SUMMARY else said
    if role is Role.SUMMARY or role is Role.POSITIVE:
        return _wanted(name, role, status, reason, message, fields)
    if role is Role.BUSY:
        return _work(name, status, reason, message)
    if role is Role.OTHER:
        return _other(name, status, reason, message, fields)
    # A condition without a status asserts its type by being there.
    if status in ("False", "Unknown"):
        return Signal.CALM if role is Role.NEGATIVE and status == "False" else Signal.SILENT
    if role is Role.PAUSED:
        # A controller that has given up has not been paused.
        return Signal.FAILED if _is_broken(reason) else Signal.PAUSED
    if sense(name) in (Signal.UNMET, Signal.SHORT):
        return _why_not(reason, message, fields)
    return Signal.FAILED


def _wanted(
    name: str, role: Role, status: str, reason: str, message: str, fields: Manifest
) -> Signal:
    said = sense(reason)
    if status == "True" or (not status and "status" not in fields):
        # As in Complete=True with the reason Failed.
        contrary = said is Signal.PAUSED or (_is_broken(reason) and name not in reason)
        return said if contrary else Signal.GOOD
    if status != "False":
        if said is Signal.FAILED and not _is_broken(reason):
            return Signal.BUSY
        return said if said in (Signal.FAILED, Signal.PAUSED) else Signal.BUSY
    if said is Signal.CALM:
        if role is not Role.SUMMARY:
            return Signal.SILENT
        if "disabled" in split(reason):
            return Signal.PAUSED
    why = _why_not(reason, message, fields)
    if why is Signal.UNMET and name.endswith("UpToDate"):
        return Signal.SHORT
    # What is neither complete nor synced, with no cause given, is not so yet.
    unexplained = why is Signal.UNMET and len(split(reason) + split(message)) < 5
    return Signal.SHORT if unexplained and name.lower().endswith(_EVENTUAL) else why


def _work(name: str, status: str, reason: str, message: str) -> Signal:
    said = sense(reason)
    if _is_broken(reason):
        return Signal.FAILED
    if status == "False":
        return Signal.SILENT
    if status == "Unknown":
        return Signal.BUSY if prose_sense(message) is Signal.BUSY else Signal.SILENT
    # A Deployment, and all that imitates it, stays Progressing once it has arrived.
    arrived = said is Signal.GOOD and not reason.endswith(("Updated", "Created"))
    if said is Signal.PAUSED or (arrived and name == "Progressing"):
        return said
    if said is Signal.GOOD and not known.DONE.isdisjoint(split(reason)[-1:]):
        return Signal.SILENT
    return Signal.ENDING if sense(name) is Signal.ENDING else Signal.BUSY


def _other(name: str, status: str, reason: str, message: str, fields: Manifest) -> Signal:
    """A type that the lexicon does not know, or one that may be False on a working object."""
    said = sense(reason)
    last = (type_words(name) or ("",))[-1]
    if said is Signal.FAILED and (status != "True" or _is_broken(reason)):
        return said
    wanted = last in known.GOOD or last.endswith(("ed", "able"))
    if status == "False":
        if not wanted or said in (Signal.CALM, Signal.GOOD) or fields.get("severity") == "Info":
            return Signal.SILENT
        return _why_not(reason, message, fields)
    if status == "Unknown":
        return Signal.BUSY if wanted or said is Signal.BUSY else Signal.SILENT
    if last in known.MILESTONES:
        return Signal.BEGUN
    # Operators built on Ansible are Running while they reconcile, and then Running, Successful.
    if said is Signal.BUSY or (name == reason == "Running" and "reconcil" in message.lower()):
        return Signal.BUSY
    good = last in known.GOOD or last.endswith("able") or said is Signal.GOOD
    return Signal.GOOD if good else Signal.SILENT


def _why_not(reason: str, message: str, fields: Manifest) -> Signal:
    """What it means that something wanted does not hold."""
    severity, said = fields.get("severity"), sense(reason)
    if severity == "Error":
        return Signal.FAILED
    # A controller that retries for ever may keep a busy reason, and open with the error.
    if said is Signal.BUSY and opens_with_error(message):
        return Signal.FAILED
    if said in (Signal.FAILED, Signal.BUSY, Signal.PAUSED, Signal.ENDING):
        return said
    if severity == "Info":
        return Signal.BUSY
    if (told := prose_sense(message)) is not Signal.SILENT:
        return told
    return Signal.BUSY if said is Signal.SHORT else Signal.UNMET


def _is_broken(reason: str) -> bool:
    return sense(reason) is Signal.FAILED and not known.BROKEN.isdisjoint(split(reason))

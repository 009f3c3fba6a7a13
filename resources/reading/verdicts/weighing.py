"""Decides which conditions and fields count, where an object's status disagrees with itself."""

from collections import defaultdict

from resources.reading import lexicon as known
from resources.reading.conditions import Statement, Trail
from resources.reading.profiles import Profile
from resources.reading.verdicts.fields import Clue, Reach, is_past
from resources.reading.vocabulary import Role, Signal, sense

Heard = dict[Signal, list[Statement | Clue]]

_TROUBLE = (Signal.FAILED, Signal.UNMET)
# A part that is paused, going or unknown does not make the whole so.
_OF_THE_WHOLE = (Signal.PAUSED, Signal.ENDING, Signal.UNSURE)


def weigh(statements: list[Statement], clues: list[Clue], profile: Profile) -> Heard:
    if profile.ignore:
        statements = [found for found in statements if not _ignored(found.trail, profile)]
        clues = [clue for clue in clues if not _ignored(clue.trail, profile)]
    statements = _latest(statements)
    heard: Heard = defaultdict(list)
    vouched = any(
        found.role is Role.SUMMARY and found.signal is Signal.GOOD and not found.nested
        for found in statements
    )
    settled = [c.reason for c in clues if c.reach is Reach.WHOLE and c.signal is Signal.GOOD]
    for found in statements:
        signal = found.signal
        if signal is not Signal.GOOD:
            signal = _in_context(found, statements, vouched, bool(settled))
        if signal is not Signal.SILENT and not found.outdated:
            heard[signal].append(found)
    finished = any(word.lower() in known.DONE for word in settled)
    for clue in clues:
        if clue.reach is Reach.WHOLE:
            heard[clue.signal].append(clue)
    spoken = bool(heard)
    for clue in clues:
        if clue.reach is Reach.PART or clue.reach is Reach.HINT:
            if not spoken or (not finished and _part_counts(clue, heard, vouched)):
                heard[clue.signal].append(clue)
    if not heard:
        for clue in clues:
            if clue.signal not in _OF_THE_WHOLE:
                heard[clue.signal].append(clue)
    return heard


def _ignored(trail: Trail, profile: Profile) -> bool:
    path = "".join(f"{step}." for step in trail if isinstance(step, str))
    return any(path.startswith(f"{start}.") for start in profile.ignore)


def _latest(statements: list[Statement]) -> list[Statement]:
    """A list that repeats a type is a log, of which the newest entry alone is still true."""
    if len({(found.trail, found.type) for found in statements}) == len(statements):
        return statements
    lists: dict[Trail, list[Statement]] = defaultdict(list)
    for found in statements:
        # Several warnings at once are no log.
        if found.role is not Role.IGNORED:
            lists[found.trail].append(found)
    kept = []
    for entries in lists.values():
        times = [found.changed_at for found in entries]
        if len({found.type for found in entries}) < len(entries) and all(times):
            newest = max(filter(None, times))
            current = {found.type: found for found in sorted(entries, key=_moment)}
            is_log = all(found.status == "True" for found in entries)
            entries = [f for f in current.values() if not is_log or f.changed_at == newest]
        kept += entries
    return kept


def _moment(found: Statement) -> float:
    return found.changed_at.timestamp() if found.changed_at else 0


def _in_context(
    found: Statement, statements: list[Statement], vouched: bool, settled: bool
) -> Signal:
    """`vouched`: a summary condition is good. `settled`: a phase, flag or count is."""
    signal = found.signal
    if found.nested and (signal in _OF_THE_WHOLE or any(map(is_past, found.trail))):
        return Signal.SILENT
    if vouched and found.fields.get("severity") == "Info":
        return Signal.SILENT
    if found.role is Role.OTHER and (vouched or settled) and signal is not Signal.FAILED:
        return Signal.SILENT
    if found.nested or found.status != "False" or signal not in _TROUBLE:
        return signal
    for other in statements:
        if other.nested:
            break
        # The same reason on a busy condition: this is what the work under way will mend.
        if other.role is Role.BUSY and other.signal is Signal.BUSY:
            if other.reason == found.reason != "":
                return Signal.BUSY
        # A controller that has a word for failure, and does not use it, has not failed.
        elif signal is Signal.UNMET and other.signal is Signal.CALM and not found.reason:
            return Signal.SHORT if sense(other.type) is Signal.FAILED else signal
    return signal


def _part_counts(clue: Clue, heard: Heard, vouched: bool) -> bool:
    if clue.signal is Signal.FAILED:
        return clue.reach is Reach.PART or not vouched
    if clue.signal is Signal.UNMET:
        return clue.trail[-1] == "health"
    # Work on a part explains why the whole is not there yet.
    return clue.signal is Signal.BUSY and Signal.UNMET in heard

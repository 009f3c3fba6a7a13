"""Decides which conditions and fields count, where an object's status disagrees with itself."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from resources.reading import lexicon as known
from resources.reading.conditions import Statement, Trail
from resources.reading.manifest import Manifest
from resources.reading.profiles import Profile
from resources.reading.verdicts.clues import Clue, Reach, is_past, is_run
from resources.reading.verdicts.readiness import ALL_READY
from resources.reading.vocabulary import Role, Signal, sense

Heard = dict[Signal, list[Statement | Clue]]

_TROUBLE = (Signal.FAILED, Signal.UNMET)
# A part that is paused, going or unknown does not make the whole so.
_OF_THE_WHOLE = (Signal.PAUSED, Signal.ENDING, Signal.UNSURE)


def weigh(
    status: Manifest, statements: list[Statement], clues: list[Clue], profile: Profile
) -> Heard:
    if profile.ignore:
        statements = [found for found in statements if not _ignored(found.trail, profile)]
        clues = [clue for clue in clues if not _ignored(clue.trail, profile)]
    statements = _latest(statements)
    own = [found for found in statements if not found.nested]
    good = [clue for clue in clues if clue.reach is Reach.WHOLE and clue.signal is Signal.GOOD]
    context = _Context(own, any(map(_vouches, own)), bool(good))
    heard: Heard = defaultdict(list)
    for found in statements:
        signal = found.signal if found.signal is Signal.GOOD else context.signal_of(found)
        if found.type == "Running" and signal is Signal.GOOD and not context.vouched:
            signal = Signal.BUSY if is_run(status) else signal
        if signal is not Signal.SILENT and not found.outdated:
            heard[signal].append(found)
    if clues:
        _hear_fields(clues, heard, context.vouched, [clue.reason for clue in good])
    return heard


def _vouches(found: Statement) -> bool:
    return found.role is Role.SUMMARY and found.signal is Signal.GOOD


@dataclass
class _Context:
    own: list[Statement]
    vouched: bool  # a summary condition is good
    settled: bool  # a phase, flag or count is

    def signal_of(self, found: Statement) -> Signal:
        signal = found.signal
        if found.nested and (signal in _OF_THE_WHOLE or any(map(is_past, found.trail))):
            return Signal.SILENT
        if self.vouched and found.fields.get("severity") == "Info":
            return Signal.SILENT
        # Controllers list each condition as Unknown at first, and leave those that do not apply.
        if self.vouched and found.role is Role.POSITIVE and found.status == "Unknown":
            idle = signal is Signal.BUSY and sense(found.reason) is not Signal.BUSY
            return Signal.SILENT if idle else signal
        # An incidental condition matters beside better evidence only if it failed, or if it says
        # that the controller has been told to keep away.
        if found.role is Role.OTHER and (self.vouched or self.settled):
            halted = signal is Signal.PAUSED and found.type.startswith("Reconcil")
            return signal if signal is Signal.FAILED or halted else Signal.SILENT
        if found.nested:
            return signal
        if signal is not Signal.CALM and found.status == "True" and self._left_behind(found):
            return Signal.SILENT
        if found.status == "False" and signal in _TROUBLE:
            if found.reason in self._being_mended:
                return Signal.BUSY
            if signal is Signal.UNMET and not found.reason and self._denies_failure:
                return Signal.SHORT
        return signal

    def _left_behind(self, found: Statement) -> bool:
        """Some controllers append Initializing, then Ready, and never set anything to False."""
        if found.type == "Progressing" or not self._ends_well:
            return False
        if found.role is Role.BUSY:
            return self.settled or _moment(found) < self._ready_at
        return found.role is Role.NEGATIVE and found.type.endswith("Ready")

    @cached_property
    def _ends_well(self) -> bool:
        all_true = all(found.status == "True" for found in self.own)
        return all_true and _vouches(max(reversed(self.own), key=_moment))

    @cached_property
    def _ready_at(self) -> float:
        return max((_moment(found) for found in self.own if found.type == "Ready"), default=0)

    @cached_property
    def _being_mended(self) -> set[str]:
        """The reasons for which work is under way."""
        working = (f for f in self.own if f.role is Role.BUSY and f.signal is Signal.BUSY)
        return {found.reason for found in working if found.reason}

    @cached_property
    def _denies_failure(self) -> bool:
        """The controller has a word for failure, and does not use it."""
        return any(f.signal is Signal.CALM and sense(f.type) is Signal.FAILED for f in self.own)


def _hear_fields(clues: list[Clue], heard: Heard, vouched: bool, good: list[str]) -> None:
    for clue in clues:
        # Beside a failure, Inactive is its result and nobody's choice.
        fell = clue.reason.lower() == "inactive" and Signal.FAILED in heard
        if clue.reach is Reach.WHOLE and not fell:
            heard[clue.signal].append(clue)
    spoken = bool(heard.keys() - {Signal.CALM})
    # Steps may have failed on the way to a run's success.
    finished = any(word.lower() in known.DONE for word in good)
    phased = any(word != ALL_READY for word in good)
    parts = [clue for clue in clues if clue.reach in (Reach.PART, Reach.HINT)]
    at_work = {len(clue.trail) for clue in parts if clue.signal in (Signal.GOOD, Signal.BUSY)}
    for clue in parts:
        # One part that is switched off, among others at work, does not pause the whole.
        if clue.signal is Signal.PAUSED and len(clue.trail) in at_work:
            continue
        if not spoken or (not finished and _part_counts(clue, heard, vouched, phased)):
            heard[clue.signal].append(clue)
    if not heard:
        for clue in clues:
            if clue.signal not in _OF_THE_WHOLE:
                heard[clue.signal].append(clue)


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


def _part_counts(clue: Clue, heard: Heard, vouched: bool, phased: bool) -> bool:
    if clue.signal is Signal.FAILED:
        return clue.reach is Reach.PART or not vouched
    # With no summary and no phase, a field such as status.updateStatus is all the word there is.
    if len(clue.trail) == 2 and not (vouched or phased) and clue.signal is not Signal.UNSURE:
        return True
    if clue.signal is Signal.UNMET:
        return not vouched if clue.reach is Reach.HINT else clue.trail[-1] == "health"
    if clue.signal is Signal.SHORT:
        # Deeper down lie copies of other objects' statuses.
        return not vouched and len(clue.trail) == 4 and type(clue.trail[2]) is int
    # Work on a part explains why the whole is not there yet.
    return clue.signal is Signal.BUSY and Signal.UNMET in heard

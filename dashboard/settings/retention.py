"""`retention` in --config."""

from datetime import timedelta

from dashboard.settings.config_entries import ConfigEntry, entries
from resources.reading.keeping import KeepRule

_NUMBERS = ("keepDays", "keepMinorDays", "keepMinorRevisions")
_MOST = 36_500


def parse_retention(data: object, path: str) -> tuple[KeepRule, ...]:
    return tuple(map(_rule, entries(data, f"{path}: retention", ("kinds", *_NUMBERS))))


def _rule(entry: ConfigEntry) -> KeepRule:
    if not (kinds := entry.names("kinds")):
        entry.refuse("kinds", "must list CRD names or patterns, such as ['*.tekton.dev']")
    if not entry.data.keys() & _NUMBERS:
        raise ValueError(f"{entry.where} changes nothing. Give it one of {', '.join(_NUMBERS)}.")
    days, minor_days, count = (entry.number(key, _MOST) for key in _NUMBERS)
    return KeepRule(
        kinds=tuple(name.lower() for name in kinds),
        milestones=None if days is None else timedelta(days),
        minor=None if minor_days is None else timedelta(minor_days),
        minor_count=None if count is None else int(count),
    )

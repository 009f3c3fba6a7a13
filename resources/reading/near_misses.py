"""Finds the names in --config that match no kind, but almost do.

One config may serve many clusters and dumps, so a name that resembles nothing is no mistake.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from unicodedata import normalize

from resources.reading.definition import Definition
from resources.reading.pipeline import Rules
from resources.reading.profiles.schema import ProfileEntry
from resources.reading.workloads.operators import OperatorRule

_ALMOST = 0.8  # the share of two names that is alike

Miss = tuple[str, str]  # what was written, and what may be meant


def near_misses(
    kinds: Sequence[Definition],
    rules: Rules,
    exclude: Sequence[str],
    operators: Sequence[OperatorRule],
) -> list[str]:
    """A sentence for each. `kinds` includes those that are excluded."""
    paths = (*rules.redactor.rules.mask, *rules.redactor.rules.exempt)
    found: Mapping[str, Iterable[Miss]] = {
        "exclude": _of_crds(exclude, kinds),
        "operators": _of_crds((name for rule in operators for name in rule.kinds), kinds),
        "redaction": _of_crds((name for rule in paths for name in rule.kinds), kinds, exact=True),
        "profiles": (miss for one in rules.profiles.own for miss in _of_profile(one, kinds)),
    }
    return [
        f'--config names "{name}" under {key}, which matches nothing here; did you mean {meant}?'
        for key, misses in found.items()
        for name, meant in dict.fromkeys(misses)
    ]


def _of_crds(
    patterns: Iterable[str], kinds: Sequence[Definition], exact: bool = False
) -> Iterator[Miss]:
    """With `exact`, a `*` is no wildcard."""
    for pattern in patterns:
        if any(one.name == pattern if exact else fnmatchcase(one.name, pattern) for one in kinds):
            continue
        name = pattern.partition("/")[0].strip().lower()
        head, _, group = name.partition(".")
        beside = [one for one in kinds if not group or _is_almost(group, one.group)]
        if whole := next((one for one in kinds if name in (one.group, f"*.{one.group}")), None):
            yield pattern, whole.name if exact else f"*.{whole.group}"
        elif head == "*" and beside:
            yield pattern, beside[0].name if exact else f"*.{beside[0].group}"
        elif meant := _closest(head, beside):
            yield pattern, meant.name


def _of_profile(entry: ProfileEntry, kinds: Sequence[Definition]) -> Iterator[Miss]:
    if beside := [one for one in kinds if entry.is_for_group(one.group)]:
        known = {one.kind.lower() for one in beside}
        for name in (name for name in entry.kind if name.strip().lower() not in known):
            if meant := _closest(name.partition(".")[0].lower(), beside):
                yield name, meant.kind
        return
    groups = dict.fromkeys(one.group for one in kinds if entry.is_for_kind(one.kind))
    for name in entry.group:
        # `*.example.com` does not match the group example.com, and a CRD's name is no group.
        rest = name.partition(".")[2]
        yield from ((name, one) for one in groups if one == rest or _is_almost(name.lower(), one))


def _closest(name: str, kinds: Sequence[Definition]) -> Definition | None:
    """By any name that kubectl takes."""
    names = {
        each: one for one in kinds for each in (*one.short_names, one.plural, one.kind.lower())
    }
    best = max(names, key=lambda each: _likeness(name, each), default="")
    return names[best] if best and _likeness(name, best) >= _ALMOST else None


def _is_almost(written: str, group: str) -> bool:
    """Groups of one product share their ends, so each label must be alike."""
    own, other = written.split("."), group.split(".")
    pairs = zip(own, other, strict=False)
    return len(own) == len(other) and all(_likeness(*pair) >= _ALMOST - 0.1 for pair in pairs)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, normalize("NFKC", one), other).ratio()

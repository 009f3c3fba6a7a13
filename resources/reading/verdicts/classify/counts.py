"""Reads ready flags, and counts of ready things against the number wanted."""

import re
from typing import Any

from resources.reading.manifest import dig
from resources.reading.verdicts.classify import lexicon as known
from resources.reading.verdicts.classify.places import Place
from resources.reading.verdicts.classify.words import Signal, split
from resources.reading.verdicts.evidence import Evidence, Reach

FLAGS = frozenset(
    {"accepted", "applied", "available", "completed", "deployed", "healthy", "provisioned"}
    | {"ready", "readyToUse", "reconciled", "succeeded", "success", "synced", "valid"}
    | {"connected", "enforced", "installed", "ok", "synchronized"}
)

_FRACTION = re.compile(r"(\d{1,9}) ?/ ?(\d{1,9})", re.ASCII)


def readiness(place: Place, value: Any) -> Evidence | None:
    flag = str(value).lower() if isinstance(value, bool | str) else ""
    if flag in ("true", "false"):
        # A flag such as infrastructureReady is for one stage alone.
        reach = Reach.WHOLE if place.key in FLAGS else Reach.PAST
        name = place.key[0].upper() + place.key[1:]
        if flag == "true":
            return place.evidence(Signal.GOOD, name, reach)
        signal = Signal.FAILED if place.key in known.ESSENTIAL else Signal.SHORT
        return place.evidence(signal, f"Not{name}", reach)
    if type(value) is int and (wanted := _wanted(place)) is not None:
        return _count(place, value, wanted)
    return fraction(place, value)


def fraction(place: Place, value: Any) -> Evidence | None:
    """A count made for a printer column, such as 2/3."""
    match = _FRACTION.fullmatch(value) if isinstance(value, str) else None
    return _count(place, int(match[1]), int(match[2])) if match else None


def expectation(place: Place, value: Any) -> Evidence | None:
    """Where nothing is ready, Go leaves that count out, and only the wanted one tells."""
    counted = any("ready" in key or "available" in key for key in map(_lower, place.holder))
    if type(value) is int and value > 0 and not counted:
        return place.evidence(
            Signal.SHORT, "NotAllReady", Reach.PAST, fact=f"0 of {value} are ready."
        )
    return None


def unavailable(place: Place, value: Any) -> Evidence | None:
    if type(value) is int and value > 0 and not place.holder.get("availableReplicas"):
        return place.evidence(Signal.SHORT, "NotAllReady", Reach.WHOLE)
    return None


def _lower(key: object) -> str:
    return str(key).lower()


def _wanted(place: Place) -> int | None:
    """The count that goes with one such as readyMembers: desiredMembers, or members."""
    rest = [word for word in split(place.key) if word not in FLAGS and word != "number"]
    noun = "".join(map(str.title, rest or ["replicas"]))
    plain = noun[0].lower() + noun[1:]
    get = place.holder.get
    counts = (
        get(f"desired{noun}"),
        get(f"expected{noun}"),
        dig(place.manifest, "spec", plain) if place.at_top else None,
        get(plain),
        get(f"total{noun}"),
        *(() if rest else map(get, ("desired", "desiredNumberScheduled", "total", "size"))),
    )
    return next((count for count in counts if type(count) is int), None)


def _count(place: Place, ready: int, wanted: int) -> Evidence | None:
    # A status that has just been begun reads 0 of 0 too.
    if wanted == 0 and dig(place.manifest, "spec", "replicas") != 0:
        return None
    fact = f"{ready} of {wanted} are ready."
    if ready < wanted:
        return place.evidence(Signal.SHORT, "NotAllReady", Reach.WHOLE, fact=fact)
    updated, total = place.holder.get("updatedReplicas"), place.holder.get("replicas")
    total = max(total, wanted) if type(total) is int else wanted
    if type(updated) is int and 0 < updated < total:
        fact = f"{updated} of {total} are updated."
        return place.evidence(Signal.SHORT, "NotAllUpdated", Reach.WHOLE, fact=fact)
    return place.evidence(Signal.GOOD, "AllReady", Reach.WHOLE, fact=fact)

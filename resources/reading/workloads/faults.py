"""When an object's workloads explain its trouble, and when they make it a problem."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from resources.reading.manifest import FOREVER
from resources.reading.mentions import names
from resources.reading.references import Reference
from resources.reading.verdicts import Verdict
from resources.reading.workloads.kinds import JOB, POD, workload_named
from resources.reading.workloads.projections import Place
from resources.reading.workloads.trees import Tree, unready_since

# A cluster autoscaler takes some minutes to add a node for a Pod that cannot be scheduled.
BLOCKED_FOR = timedelta(minutes=5)


class Tie(StrEnum):
    """What an object has to do with a workload."""

    OWNS = "owns"
    MANAGES = "manages"
    NAMES = "names"


@dataclass(frozen=True)
class Beneath:
    tie: Tie
    tree: Tree
    owner_group: str = ""  # of the custom resource that the workload descends from
    last_known: bool = False


@dataclass(frozen=True)
class Fault:
    """A workload that has stayed down, or blocked, for long enough."""

    since: datetime
    down: bool
    reason: str
    message: str

    def troubles(self, verdict: Verdict) -> bool:
        """Whether it makes a problem of an owner that does not itself say that it has failed."""
        if verdict in (Verdict.PROGRESSING, Verdict.UNKNOWN):
            return True
        return self.down and verdict in (Verdict.HEALTHY, Verdict.NONE)


def failing_since(tree: Tree, earlier: datetime | None, now: datetime) -> datetime | None:
    """`earlier` is the result for the same workload before, which outlasts its Pods."""
    if not tree.cause or tree.finished:
        return None
    stated = (tree.down and (tree.top.since or unready_since(tree))) or tree.cause.since
    return min(filter(None, (stated, earlier, now)))


def fault_of(
    tree: Tree, since: datetime | None, now: datetime, stuck_after: timedelta
) -> Fault | None:
    patience = min(BLOCKED_FOR, stuck_after) if tree.is_blocked else stuck_after
    if not (tree.cause and since) or (now - since < patience and not tree.keeps_crashing):
        return None
    message = tree.cause.statement
    if tree.down and tree.cause.place != tree.top.place:
        message = f"{tree.top.place} is unavailable. {message}"
    return Fault(since, tree.down, tree.cause.reason, message)


def worst_fault(faults: Iterable[Fault]) -> Fault | None:
    return min(faults, key=lambda one: (not one.down, one.since, one.message), default=None)


def ties_of(references: Iterable[Reference], inventory: str) -> Iterator[tuple[Place, Tie]]:
    for one in references:
        if not one.owner and (kind := workload_named(one.group, one.kind)):
            tie = Tie.MANAGES if one.is_in(inventory) else Tie.NAMES
            yield Place(kind.title, one.namespace, one.name), tie


def explaining(workloads: Iterable[Beneath], verdict: Verdict, message: str) -> Tree | None:
    """Of an object's workloads, the one that best explains why it is a problem."""
    current = [one for one in workloads if not one.last_known]
    # An autoscaler or a binding names a workload, and does not depend on it.
    named = [one.tree for one in current if names(message, one.tree.top.name)]
    trees = [one.tree for one in current if one.tie is not Tie.NAMES or one.tree in named]
    if verdict in (Verdict.HEALTHY, Verdict.NONE):
        suspects = [one.tree for one in current if one.tie is Tie.OWNS and one.tree.down]
    elif verdict in (Verdict.DEGRADED, Verdict.PROGRESSING, Verdict.UNKNOWN):
        # Failed Jobs and Pods are kept as history, so only the latest run counts.
        runs = [tree for tree in trees if tree.finished or tree.top.kind == JOB.title]
        runs += [tree for tree in trees if tree.top.kind == POD.title and not tree.finished]
        latest = max((tree.created_at or FOREVER for tree in runs), default=None)
        suspects = [
            tree
            for tree in trees
            if tree.is_blocked and (not tree.finished or (tree.created_at or FOREVER) == latest)
        ]
        suspects += [tree for tree in named if tree.down]
    else:
        suspects = []
    return min(
        suspects,
        key=lambda t: (t not in named, not t.is_blocked, t.finished, not t.down, t.top.place),
        default=None,
    )

"""Which workloads are a kind's operator, and whether any of them is alive."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase

from resources.reading.targets import shared_domain
from resources.reading.verdicts import Verdict
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import DEPLOYMENT, LEASE, OPERATORS, ROLES, WORKLOADS
from resources.reading.workloads.leaders import Leaders
from resources.reading.workloads.projections import Place, Workload
from resources.reading.workloads.ranking import CustomKind, Ranking, Score
from resources.reading.workloads.trees import Redact, tree_of, unready_since

# A restart with one replica leaves no Pod ready for a while, and is no outage.
RESTART = timedelta(seconds=90)
# The workloads of one install are made within minutes of each other.
_ONE_INSTALL = timedelta(minutes=10)


class OperatorState(StrEnum):
    RUNNING = "running"
    DOWN = "down"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class OperatorRule:
    """An entry of `operators` in --config."""

    kinds: tuple[str, ...]  # patterns of CRD names
    workloads: tuple[tuple[str, str], ...]  # by namespace and name; none to disown
    clusters: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Choice:
    """A kind's candidates. It is stored, since a workload that is deleted leaves no trace."""

    places: tuple[Place, ...]
    score: Score = ()  # none if --config names them
    created_at: datetime | None = None  # of the newest


@dataclass(frozen=True)
class Attendance:
    """How an operator is. Stored as JSON and in audit links, so a new field needs a default."""

    state: OperatorState
    workloads: tuple[Place, ...] = ()
    version: str = ""
    # Since when none of them has been alive, and why. It is `down` only after a time.
    since: datetime | None = None
    since_exact: bool = False  # If not, it was found so, and may have been down for longer.
    reason: str = ""
    message: str = ""
    missing: bool = False
    certain: bool = False  # It cannot be a mere restart.


NOT_FOUND = Attendance(OperatorState.UNKNOWN)


def groups_behind(finalizer: str, own_group: str, groups: Collection[str]) -> set[str]:
    """The API groups whose operator may have set a finalizer, going by the domain in its name."""
    if finalizer in ("foregroundDeletion", "orphan") or finalizer.startswith("kubernetes.io/"):
        return set()
    name = finalizer.partition("/")[0]
    closeness = {group: shared_domain(name, group) for group in {own_group, *groups}}
    if (most := max(closeness.values())) == closeness[own_group]:
        # With a domain of its own, it may be of an operator that has no kind here.
        return {own_group} if most or "." not in name else set()
    return {group for group in closeness if closeness[group] == most}


def down_behind(
    own_group: str, finalizers: Iterable[str], kinds: Sequence[tuple[str, Attendance | None]]
) -> tuple[str, Attendance] | None:
    """An operator that is down, and has set one of the finalizers.

    `kinds` has each kind's API group, and its operator if that is down.
    """
    groups = {group for group, _ in kinds}
    for finalizer in finalizers:
        behind = groups_behind(finalizer, own_group, groups) - {own_group}
        suspects = [(group, down) for group, down in kinds if group in behind]
        if suspects and all(down for _, down in suspects):
            return next((group, down) for group, down in suspects if down)
    return None


def down_workloads(operators: Iterable[Attendance | None]) -> dict[Place, Place]:
    """The candidates of the operators that are down, each with its operator's first."""
    return {place: one.workloads[0] for one in operators if one for place in one.workloads}


def rule_for(rules: Sequence[OperatorRule], cluster: str, crd: str) -> OperatorRule | None:
    """The first that matches."""
    here = (rule for rule in rules if rule.clusters is None or cluster in rule.clusters)
    return next((rule for rule in here if any(fnmatchcase(crd, k) for k in rule.kinds)), None)


def named_by(rule: OperatorRule, index: WorkloadIndex, known: Choice | None) -> Choice | None:
    places = []
    for namespace, name in rule.workloads:
        options = [Place(kind, namespace, name) for kind in OPERATORS]
        found = [one for one in options if index.get(one)]
        found += [one for one in options if known and one in known.places]
        places.append(found[0] if found else Place(DEPLOYMENT.title, namespace, name))
    return Choice(tuple(places)) if places else None


def choose(
    kind: CustomKind, ranking: Ranking, index: WorkloadIndex, known: Choice | None
) -> Choice | None:
    """With the true operator deleted, the ranking would name its webhook or its dashboard."""
    score, best = ranking.best(kind)
    created_at = max((one.created_at for one in best if one.created_at), default=None)
    found = Choice(tuple(one.place for one in best), score, created_at) if best else None
    if not known or not known.score or score >= known.score:
        return found
    # An upgrade may bring a workload of another name, with rights that are worded otherwise.
    newer = created_at and known.created_at and created_at > known.created_at + _ONE_INSTALL
    return found if newer and not any(map(index.get, known.places)) else known


@dataclass(frozen=True)
class Sight:
    """What is known of a cluster's workloads at one time."""

    index: WorkloadIndex
    now: datetime
    redact: Redact
    unread: Collection[str] = ()  # titles of kinds
    namespaces: Collection[str] = ()  # the only ones that are read; empty for all
    whole: bool = True  # In a dump, absence proves nothing.
    # The workloads whose leader's Lease is no longer renewed, each with the Lease and since when.
    hung: Mapping[Place, tuple[Place, datetime]] = field(default_factory=dict)

    @property
    def has_workloads(self) -> bool:
        return not any(kind.title in self.unread for kind in WORKLOADS)

    @property
    def can_rank(self) -> bool:
        """With some roles or workloads unread, the best that is left may be the wrong one."""
        return {*OPERATORS, *(kind.title for kind in ROLES)}.isdisjoint(self.unread)

    def with_leaders(self, leaders: Leaders, operators: Iterable[Place]) -> "Sight":
        if not self.has_workloads or LEASE.title in self.unread:
            return self
        return replace(self, hung=leaders.hung(self.index, operators, self.now))


def attendance(places: Sequence[Place], sight: Sight, earlier: Attendance | None) -> Attendance:
    """An operator is down only when all its candidates are."""
    each = [_attendance(place, sight) for place in places]
    version = next((one.version for one in each if one.version), earlier.version if earlier else "")
    if any(one.state is OperatorState.RUNNING for one in each):
        return Attendance(OperatorState.RUNNING, tuple(places), version)
    if any(one.state is OperatorState.UNKNOWN for one in each):
        return Attendance(OperatorState.UNKNOWN, tuple(places), version)
    first = replace(each[0], workloads=tuple(places), version=version)
    seen = earlier.since if earlier else None
    stated = max((one.since for one in each if one.since), default=None)
    since = min(filter(None, (seen, stated, sight.now)))
    # Nothing says when a workload was scaled to zero, so one that is found so has no more time.
    was_running = earlier and earlier.state is OperatorState.RUNNING
    was_down = earlier and earlier.state is OperatorState.DOWN
    certain = all(one.certain for one in each)
    waits = (stated or was_running) and sight.now - since < RESTART and not (certain or was_down)
    state = OperatorState.RUNNING if waits else OperatorState.DOWN
    exact = earlier.since_exact if earlier and seen else bool(stated or was_running)
    return replace(first, state=state, since=since, since_exact=exact)


def _attendance(place: Place, sight: Sight) -> Attendance:
    workload = sight.index.workload(place)
    hidden = sight.namespaces and place.namespace not in sight.namespaces
    if place.kind in sight.unread or hidden or not (workload or sight.whole):
        return NOT_FOUND
    if not workload:
        message = f"{place} does not exist."
        return Attendance(OperatorState.DOWN, reason="Deleted", message=message, missing=True)
    found, health = Attendance(OperatorState.DOWN, version=_version(workload)), workload.health
    if health.verdict is Verdict.UNKNOWN:
        return replace(found, state=OperatorState.UNKNOWN)
    if health.ready and (hung := sight.hung.get(place)):
        message = f"{place} has a ready Pod, but no longer renews its {hung[0]}, so it hangs."
        return replace(found, since=hung[1], reason="LeaseExpired", message=message, certain=True)
    if health.ready:
        return replace(found, state=OperatorState.RUNNING)
    if not health.wanted:
        said = "is scaled to zero" if health.reason != "NoNodes" else "matches no node"
        return replace(found, reason=health.reason, message=f"{place} {said}.")
    tree = tree_of(sight.index, workload, sight.redact)
    cause = tree.cause if tree.is_blocked and "Pod" not in sight.unread else None
    return replace(
        found,
        since=unready_since(tree),
        reason=cause.reason if cause else "NoReadyPod",
        certain=bool(cause) and tree.keeps_crashing,
        message=f"{place} has no ready Pod. {cause.statement if cause else ''}".strip(),
    )


def _version(workload: Workload) -> str:
    """The tag of its image, or the start of its digest. A proxy may come first in the Pod."""
    images = sorted(workload.images, key=lambda image: "proxy" in image)
    name, _, digest = images[0].partition("@") if images else ("", "", "")
    return name.rpartition("/")[2].partition(":")[2] or digest[:19]

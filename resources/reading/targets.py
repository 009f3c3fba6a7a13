"""Which kind a reference means, among those of its cluster."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from resources.reading.workloads.kinds import WORKLOADS

# A reference to one of these that states no group means the built-in kind, although some
# operators have a custom kind of the same name.
_BUILT_IN = frozenset(
    {"ConfigMap", "Namespace", "Node", "Secret", "Service", "ServiceAccount"}
    | {kind.title for kind in WORKLOADS}
)
# Many unrelated projects have their groups under these.
_PUBLIC_DOMAINS = ("k8s.io", "x-k8s.io", "kubernetes.io", "coreos.com")


@dataclass(frozen=True)
class Target:
    id: int
    crd_id: int
    crd: str
    title: str
    namespaced: bool

    @property
    def group(self) -> str:
        return self.crd.partition(".")[2]


class Targets:
    def __init__(self, kinds: Iterable[Target]) -> None:
        self._by_name: defaultdict[str, list[Target]] = defaultdict(list)
        for kind in kinds:
            for name in {kind.title.lower(), kind.crd.partition(".")[0]}:
                self._by_name[name].append(kind)

    def meant(self, group: str | None, kind: str, holder_group: str) -> Target | None:
        """With no group stated, it is the namesake whose group is nearest to the holder's."""
        named = self._by_name.get(kind.lower(), ())
        if group is not None:
            return next((one for one in named if one.group == group), None)
        if kind in _BUILT_IN:
            return None
        return max(named, key=lambda one: shared_domain(one.group, holder_group), default=None)


def shared_domain(one: str, other: str) -> int:
    """How many labels two names share at their ends, or 0 if that does not make them related."""
    pairs = zip(one.split(".")[::-1], other.split(".")[::-1], strict=False)
    shared = [label for label, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    return 0 if len(shared) < 2 or ".".join(shared[::-1]) in _PUBLIC_DOMAINS else len(shared)

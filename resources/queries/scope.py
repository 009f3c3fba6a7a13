"""What a viewer may see. Every query applies it first."""

from dataclasses import dataclass

from django.db.models import Q

from resources.models import Kind


@dataclass(frozen=True)
class Grant:
    """Objects in these clusters, namespaces and API groups. None stands for all.

    A grant is matched whole, and one that names namespaces excludes cluster-scoped objects.
    """

    clusters: frozenset[str] | None = None
    namespaces: frozenset[str] | None = None
    groups: frozenset[str] | None = None

    def covers_kind(self, cluster: str, group: str, namespaced: bool) -> bool:
        return (
            (self.clusters is None or cluster in self.clusters)
            and (self.groups is None or group in self.groups)
            and (self.namespaces is None or namespaced)
        )

    def kinds(self) -> Q:
        found = Q()
        if self.clusters is not None:
            found &= Q(cluster__slug__in=self.clusters)
        if self.groups is not None:
            found &= Q(crd__group__in=self.groups)
        if self.namespaces is not None:
            found &= Q(namespaced=True)
        return found


@dataclass(frozen=True)
class Scope:
    grants: tuple[Grant, ...]

    @property
    def is_everything(self) -> bool:
        return Grant() in self.grants

    def covers(self, cluster: str, group: str, namespace: str) -> bool:
        """Whether an object there would be visible. The namespace is empty if it has none."""
        return any(
            grant.covers_kind(cluster, group, bool(namespace))
            and (grant.namespaces is None or namespace in grant.namespaces)
            for grant in self.grants
        )

    def covers_all_of(self, cluster: str, group: str) -> bool:
        return any(grant.covers_kind(cluster, group, namespaced=False) for grant in self.grants)

    def covers_cluster(self, cluster: str) -> bool:
        return any(grant.clusters is None or cluster in grant.clusters for grant in self.grants)

    def covers_namespace(self, cluster: str, namespace: str) -> bool:
        return any(
            (grant.clusters is None or cluster in grant.clusters)
            and (grant.namespaces is None or namespace in grant.namespaces)
            for grant in self.grants
        )

    def kinds(self) -> Q:
        """Selects the kinds of which some objects may be visible."""
        if self.is_everything:
            return Q()
        return Q(Q(pk__in=[]), *(grant.kinds() for grant in self.grants), _connector=Q.OR)

    def rows(self) -> Q:
        """Selects the visible rows of any model that has a `kind` and a `namespace`."""
        if self.is_everything:
            return Q()
        found = Q(pk__in=[])
        for grant in self.grants:
            rows = Q(kind__in=Kind.objects.filter(grant.kinds()).values("pk"))
            if grant.namespaces is not None:
                rows &= Q(namespace__in=grant.namespaces)
            found |= rows
        return found


EVERYTHING = Scope((Grant(),))

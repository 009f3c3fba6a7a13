"""Whether a link's maker may still share all that it holds."""

from collections.abc import Iterable
from copy import copy
from dataclasses import astuple
from enum import StrEnum
from typing import NamedTuple

import orjson
from django.conf import settings
from django.utils import timezone

from dashboard.access.models import Person
from dashboard.access.tokens import digest
from dashboard.access.viewers import viewer_for
from dashboard.audit.models import Link
from resources.queries.scope import Scope


class Need(NamedTuple):
    """A place that a link tells of. It is stored as a list of these three."""

    cluster: str
    group: str | None = None  # none for the state of the cluster itself
    namespace: str | None = None  # none for the state of a kind; empty for all of it

    def is_met(self, scope: Scope) -> bool:
        if self.group is None:
            return scope.covers_cluster(self.cluster)
        if self.namespace is None:
            return any(grant.covers_kind(self.cluster, self.group, True) for grant in scope.grants)
        return scope.covers(self.cluster, self.group, self.namespace)


class Standing(StrEnum):
    ALLOWED = "allowed"
    LAPSED = "lapsed"  # a sign-in through OIDC may bring the rights back
    LOST = "lost"


def standing(link: Link) -> Standing:
    """Under the grants of this process."""
    if _may_share(link.maker, link.needs):
        return Standing.ALLOWED
    renewed = copy(link.maker)
    renewed.groups_confirmed_at = timezone.now()
    return Standing.LAPSED if _may_share(renewed, link.needs) else Standing.LOST


def grants_digest() -> str:
    """Equal in processes that would judge every link alike."""
    rules = [astuple(rule) for rule in settings.GRANTS]
    return digest(orjson.dumps([settings.OIDC_ISSUER, rules], default=sorted).decode())


def _may_share(person: Person, needs: Iterable[Need]) -> bool:
    scope = viewer_for(person).share_scope
    return bool(scope.grants) and all(Need(*need).is_met(scope) for need in needs)

"""How each route fares, for administrators."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import Count

from dashboard.notify.models import Notice, RouteState
from dashboard.notify.routes import Route


@dataclass(frozen=True)
class RouteStatus:
    route: Route
    state: RouteState
    waiting: int

    @property
    def is_failing(self) -> bool:
        failed_at, delivered_at = self.state.failed_at, self.state.delivered_at
        return bool(failed_at and not (delivered_at and delivered_at > failed_at))

    @property
    def covers(self) -> str:
        route = self.route
        limits = {
            "clusters": route.clusters,
            "namespaces": route.namespaces,
            "API groups": route.api_groups,
            "labels": [one.key for one in route.labels],
        }
        parts = [f"{what} {', '.join(sorted(names))}" for what, names in limits.items() if names]
        return "; ".join(parts) or "everything"


def statuses() -> list[RouteStatus]:
    if not settings.ROUTES:
        return []
    waiting = dict(Notice.objects.values_list("route").annotate(Count("id")))
    stored = {(s.name, s.type): (s, waiting.get(s.pk, 0)) for s in RouteState.objects.all()}
    return [
        RouteStatus(route, *stored.get((route.name, route.type), (RouteState(), 0)))
        for route in settings.ROUTES
    ]

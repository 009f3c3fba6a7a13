"""Do the notices arrive?"""

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from dashboard.access.viewers import viewer_of
from dashboard.notify import outbox
from dashboard.notify.messages import a_test
from dashboard.notify.rounds import base_url
from dashboard.notify.status import statuses
from dashboard.pages.base import page
from resources.models.writes import writing
from resources.queries.errors import NotFound


@require_http_methods(["GET", "HEAD", "POST"])
@page
def notices(request: HttpRequest) -> HttpResponse:
    if not viewer_of(request).is_admin:
        raise PermissionDenied("Only an administrator can see and test the routes of notices.")
    now = timezone.now()
    if request.method != "POST":
        return render(request, "notices.html", {"routes": statuses(), "now": now})
    route = next((one for one in settings.ROUTES if one.name == request.POST.get("route")), None)
    if not route:
        raise NotFound("There is no such route in --config.")
    # It goes through the outbox, so that it tests the worker too.
    with writing():
        state = outbox.state_of(route)
        outbox.hurry(state)
        outbox.add(
            state, [[a_test(route.name, now, base_url(request.build_absolute_uri("/")))]], now
        )
    return redirect("notices")

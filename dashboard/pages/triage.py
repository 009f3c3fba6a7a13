"""What do I look at first?"""

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.access.viewers import viewer_of
from dashboard.pages.base import page
from dashboard.pages.filter_form import filter_form
from dashboard.pages.freshness import freshness
from dashboard.paths import with_query
from dashboard.triage.board import TriageParameters, board
from dashboard.triage.claims import claim
from dashboard.triage.lists import awake, snoozed
from dashboard.triage.models import Action
from resources.queries.errors import BadQuery
from resources.reading.keys import parse_duration
from resources.reading.manifest import without_nul


@require_safe
@page
def triage(request: HttpRequest) -> HttpResponse:
    scope, now = viewer_of(request).scope, timezone.now()
    given = TriageParameters.of(request.GET)
    found = board(scope, given, now)
    context = {
        "now": now,
        "given": given,
        "board": found,
        "page": found.page,
        "fresh": freshness(found.kinds, found.clusters),
        "form": filter_form(request, given, found.kinds),
        "stuck_minutes": round(settings.STUCK_AFTER.total_seconds() / 60),
    }
    return render(request, "triage.html", context)


@require_POST
@page
def act(request: HttpRequest) -> HttpResponse:
    """Take, snooze or release a group as the page's filters show it, or one of its members."""
    viewer, form = viewer_of(request), request.POST
    problems = TriageParameters.of(request.GET).problems(viewer.scope, timezone.now())
    problems = snoozed(problems) if form.get("snoozed") else awake(problems)
    try:
        action = Action(form.get("action", ""))
        if member := form.get("member"):
            problems = problems.filter(Q(pk=int(member)))
        duration = parse_duration(form.get("for", ""))
    except (ValueError, OverflowError):
        raise BadQuery("That form is not one of the triage page's. Reload the page.") from None
    cause, note = without_nul(form.get("cause", "")), without_nul(form.get("note", "").strip())
    claim(viewer, problems, cause, action, note, duration)
    return redirect(with_query("/triage", request.GET))

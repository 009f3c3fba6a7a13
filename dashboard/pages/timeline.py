"""What changed just before it broke?"""

from operator import itemgetter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.access.viewers import viewer_of
from dashboard.pages.base import page
from dashboard.pages.filter_form import filter_form
from dashboard.pages.freshness import freshness
from dashboard.parameters import TimelineParameters
from dashboard.paths import object_path
from resources.queries.timeline import timeline


@require_safe
@page
def timeline_page(request: HttpRequest) -> HttpResponse:
    scope, now = viewer_of(request).scope, timezone.now()
    given = TimelineParameters.of(request.GET)
    window = given.window()
    found = timeline(scope, given.filters(), window, given.page_start(), given.page_size(), now)
    lines = [
        {
            "at": entry.at,
            "row": row,
            "entry": entry,
            "then": object_path(row, revision=str(entry.id)),
        }
        for row, entry in found.page.items
    ]
    lines += [{"at": outage.span.start, "outage": outage} for outage in found.outages[:100]]
    begins = found.known_from
    context = {
        "now": now,
        "given": given,
        "form": filter_form(request, given, found.kinds),
        "fresh": freshness(found.kinds, found.clusters),
        "page": found.page,
        "lines": sorted(lines, key=itemgetter("at"), reverse=True),
        "begins": begins if begins and (not window.start or window.start < begins) else None,
    }
    return render(request, "timeline.html", context)

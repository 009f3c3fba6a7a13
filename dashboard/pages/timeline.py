"""What changed just before it broke?"""

from dataclasses import replace
from operator import itemgetter
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.access.viewers import viewer_of
from dashboard.pages.base import page
from dashboard.pages.filter_form import filter_form
from dashboard.pages.freshness import freshness
from dashboard.pages.live import live
from dashboard.parameters import TimelineParameters
from dashboard.paths import iso, kind_path, object_path
from dashboard.timeline_export import export_timeline
from resources.queries.stated import Stated
from resources.queries.timeline import Line, Outage, time_of, timeline

_MAX_OUTAGES = 100


@require_safe
@page
@live
def timeline_page(request: HttpRequest) -> HttpResponseBase:
    scope, now = viewer_of(request).scope, timezone.now()
    given = TimelineParameters.of(request.GET)
    if given.format:
        return export_timeline(scope, given, now)
    window = given.window()
    found = timeline(scope, given.filters(), window, given.asked_start(), given.page_size(), now)
    lines = [{"at": found.around, "is_break": True}] if found.around else []
    lines += map(shown_line, replace(found, outages=found.outages[:_MAX_OUTAGES]).lines())
    context = {
        "now": now,
        "given": given,
        "form": filter_form(request, given, found.kinds, past=True),
        "fresh": freshness(found.kinds, found.clusters),
        "page": found.page,
        "lines": sorted(lines, key=itemgetter("at"), reverse=True),
        "stated": found.stated,
        "begins": found.begins,
    }
    return render(request, "timeline.html", context)


def shown_line(line: Line) -> dict[str, Any]:
    if isinstance(line, Outage):
        return {"at": time_of(line), "outage": line}
    if isinstance(line, Stated):
        return {"at": line.at, "row": line.row, "stated": line}
    row, entry = line
    deleted = "true" if row.deleted_at else ""
    return {
        "at": entry.at,
        "row": row,
        "entry": entry,
        "then": object_path(row, revision=str(entry.id)),
        "table": kind_path(row.crd, cluster=row.cluster, at=iso(entry.at), deleted=deleted),
    }

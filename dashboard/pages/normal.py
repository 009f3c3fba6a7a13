"""What have administrators marked as normal?"""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from dashboard.access.viewers import viewer_of
from dashboard.pages.base import page
from dashboard.triage.marks import as_profiles, mark_as_normal, marks_for, unmark
from dashboard.triage.parameters import all_problems
from resources.reading.manifest import without_nul


@require_http_methods(["GET", "HEAD", "POST"])
@page
def normal(request: HttpRequest) -> HttpResponse:
    viewer, now = viewer_of(request), timezone.now()
    if request.method == "POST":
        cause, why = (without_nul(request.POST.get(key, "").strip()) for key in ("cause", "why"))
        made = mark_as_normal(viewer, all_problems(viewer.scope, now), cause, why)
        return redirect(f"/normal#mark-{made[0].pk}")
    marks = marks_for(viewer)
    if request.GET.get("format") == "yaml":
        saved = {"Content-Disposition": 'attachment; filename="kindsight-normal.yaml"'}
        return HttpResponse(as_profiles(marks), "application/yaml", headers=saved)
    return render(request, "normal.html", {"marks": marks, "now": now})


@require_POST
@page
def undo(request: HttpRequest, mark_id: int) -> HttpResponse:
    unmark(viewer_of(request), mark_id, timezone.now())
    return redirect("normal")

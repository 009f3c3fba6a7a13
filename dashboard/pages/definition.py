"""What is this kind?"""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.access.viewers import viewer_of
from dashboard.pages.base import page
from dashboard.pages.freshness import freshness
from dashboard.pages.trees import flatten
from resources.queries.definitions import find_definition
from resources.reading.columns import printer_table
from resources.reading.conditions import find_conditions
from resources.reading.manifest import dig, maps_in, without_nul
from resources.reading.profiles import Profile
from resources.reading.sections import installed_by, schema_tree


@require_safe
@page
def definition(request: HttpRequest, crd: str) -> HttpResponse:
    now, cluster = timezone.now(), without_nul(request.GET.get("cluster", ""))
    found = find_definition(viewer_of(request).scope, without_nul(crd), cluster, now)
    schema = found.definition.schema
    context = {
        "now": now,
        "kind": found.kind,
        "everywhere": found.everywhere,
        "fresh": freshness([found.kind], []),
        "definition": found.definition,
        "has_crd": found.crd is not None,
        "description": dig(schema, "description"),
        "versions": maps_in(dig(found.crd, "spec", "versions")),
        "conversion": dig(found.crd, "spec", "conversion", "strategy"),
        "installed_by": installed_by(found.crd) if found.crd else [],
        "conditions": find_conditions(found.crd, Profile()) if found.crd else [],
        "printer": printer_table(found.definition),
        "schema": list(flatten(schema_tree(schema))) if schema else [],
    }
    return render(request, "definition.html", context)

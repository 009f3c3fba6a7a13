"""Which kinds take the space?"""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import floatformat
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.access.viewers import viewer_of
from dashboard.pages.base import page
from resources.models import Crd, Installation, space
from resources.models.troubles import free_bytes


@require_safe
@page
def storage(request: HttpRequest) -> HttpResponse:
    if not viewer_of(request).is_admin:
        raise PermissionDenied("Only an administrator can see what takes the space.")
    usage, names = space.usage(), dict(Crd.objects.values_list("id", "name"))
    budget, used, free = space.budget_bytes(), space.used_bytes(usage), free_bytes()
    context = {
        "now": timezone.now(),
        "used": _bytes(used),
        "budget": budget and _bytes(budget),
        "is_over": budget and used > budget,
        "free": free is not None and _bytes(free),
        "installation": Installation.objects.first(),
        "kinds": [
            (names[pk], *map(_bytes, (usage.present[pk], usage.past[pk], total)))
            for pk, total in (usage.present + usage.past).most_common()
            if pk in names
        ],
    }
    return render(request, "storage.html", context)


def _bytes(count: int) -> str:
    """In the units of the budget, which are powers of 1,000."""
    unit, size = next(((u, s) for u, s in (("GB", 1e9), ("MB", 1e6)) if count >= s), ("KB", 1e3))
    return f"{floatformat(count / size, -1)} {unit}"

"""What claims do when something happens elsewhere."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from dashboard.triage.models import Claim
from resources.sync.store.objects import reworded


@receiver(reworded)
def _reworded(causes: Sequence[tuple[int, str, str]], **_: Any) -> None:
    """A claim stays with its problem when new rules put that in other words."""
    changes = {(pk, old): new for pk, old, new in causes}
    claims = Claim.objects.filter(pk__in=[pk for pk, _ in changes])
    for pk, old in claims.values_list("pk", "cause"):
        if new := changes.get((pk, old)):
            Claim.objects.filter(pk=pk).update(cause=new)

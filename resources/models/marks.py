from typing import Any, cast

from django.db import models

from resources.reading.profiles.schema import Normal


class Mark(models.Model):
    """An administrator's word that a kind, verdict and reason are normal, in every cluster."""

    # A mark names its CRD, so that it outlives a cluster that is forgotten and synced again.
    crd = models.TextField()
    title = models.TextField()  # such as DNSRecord
    verdict = models.TextField()  # or "overdue", which has no reason
    reason = models.TextField()
    why = models.TextField()
    made_by = models.TextField()
    made_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["crd", "verdict", "reason"], name="mark_once")
        ]

    def as_normal(self) -> Normal:
        why = f"{self.made_by} marked this as normal: {self.why}"
        return Normal(why, cast(Any, self.verdict), self.reason)

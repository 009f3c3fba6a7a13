"""Counts that change in the same transaction as the objects that they count."""

from datetime import datetime, timedelta

from django.db import models

from resources.models.kinds import Kind

STEP = timedelta(minutes=5)


def step_of(time: datetime) -> int:
    return int(time.timestamp() // STEP.total_seconds())


class Tally(models.Model):
    """How many live objects have a verdict."""

    kind = models.ForeignKey(Kind, models.CASCADE, related_name="+", db_index=False)
    namespace = models.TextField()
    rank = models.SmallIntegerField()
    count = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "namespace", "rank"], name="tally_once")
        ]


class DegradedDelta(models.Model):
    """By how many the degraded objects grew in one step. The plot counts back from the tally."""

    step = models.IntegerField()
    kind = models.ForeignKey(Kind, models.CASCADE, related_name="+")
    namespace = models.TextField()
    count = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["step", "kind", "namespace"], name="delta_once")
        ]

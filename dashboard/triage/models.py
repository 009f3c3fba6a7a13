from enum import StrEnum

from django.db import models

from dashboard.access.models import Person
from resources.models import Resource


class Action(StrEnum):
    TAKE = "take"
    SNOOZE = "snooze"
    RELEASE = "release"


class Claim(models.Model):
    """One person's take or snooze of one object. It counts only while the object has this cause."""

    resource = models.OneToOneField(
        Resource, models.CASCADE, primary_key=True, related_name="claim"
    )
    cause = models.TextField()
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    name = models.TextField()  # the person's, at the time
    note = models.TextField()
    at = models.DateTimeField()
    until = models.DateTimeField(null=True)  # of a snooze; none if it is taken

from enum import StrEnum

from django.db import models

from dashboard.access.models import Person
from resources.models import Incident, Kind, Problem


class Action(StrEnum):
    TAKE = "take"
    SNOOZE = "snooze"
    NOTE = "note"
    WAKE = "wake"
    DROP = "drop"  # ends a take
    RELEASE = "release"  # wakes what is snoozed or, if nothing is, ends a take


class Note(models.Model):
    """What one person did about an incident, with their words."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="+")
    incident_id: int
    action = models.TextField()
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    name = models.TextField()  # the person's, at the time
    text = models.TextField()
    at = models.DateTimeField(db_index=True)
    until = models.DateTimeField(null=True)  # of a snooze


class NotePlace(models.Model):
    """Where the members were that a note is about. Whoever sees one such place sees the note."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    kind = models.ForeignKey(Kind, models.CASCADE, related_name="+")
    namespace = models.TextField()


class Claim(models.Model):
    """The take, or the snooze, that covers one problem. It follows that into another incident."""

    problem = models.ForeignKey(Problem, models.CASCADE, related_name="claims", db_index=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    snoozes = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["problem", "snoozes"], name="claim_once")]

"""What each route has been told, and what it has yet to be sent. No URL is stored."""

from django.db import models

from resources.models.incidents import AT_ONCE


class RouteState(models.Model):
    name = models.TextField()
    type = models.TextField()
    # A round commits only if no other has since it began, so nothing is announced twice.
    round = models.BigIntegerField(default=0)
    renewed_at = models.DateTimeField(default=AT_ONCE)
    pace = models.TextField(default="{}")  # a Pace, as JSON

    delivered = models.BigIntegerField(default=0)
    delivered_at = models.DateTimeField(null=True)
    failed = models.BigIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)
    error = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "type"], name="route_once")]


class Announcement(models.Model):
    """An incident or an unread cluster that a route is owed an end for."""

    route = models.ForeignKey(RouteState, models.CASCADE, related_name="+", db_index=False)
    incident = models.BigIntegerField(null=True)  # It may be forgotten before its end is told.
    cluster = models.TextField(default="")
    # A Message as JSON. It is empty while an unread cluster has not yet lasted its time.
    told = models.TextField(default="")
    # While this is the same, nothing has happened that is worth a closer look.
    stamp = models.TextField(default="")
    key = models.TextField(default="")  # of its roots
    root = models.TextField(default="")
    error = models.TextField(default="")  # a signature
    in_summary = models.BooleanField(default=False)
    changes = models.IntegerField(default=0)
    # When the route was last told of an incident, or the state of a cluster last changed.
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["route", "incident", "cluster"], name="announced_once")
        ]


class Notice(models.Model):
    """The outbox. A route's notices leave in order, and each is deleted once it has arrived."""

    route = models.ForeignKey(RouteState, models.CASCADE, related_name="notices")
    route_id: int
    uuid = models.TextField()
    messages = models.TextField()  # as JSON. Only Alertmanager takes more than one at a time.
    made_at = models.DateTimeField()
    attempts = models.IntegerField(default=0)
    # These two are by the database's clock, which all workers share.
    due_at = models.DateTimeField(default=AT_ONCE)
    claimed_until = models.DateTimeField(default=AT_ONCE)

from enum import StrEnum

from django.db import models

from resources.models.resources import Resource
from resources.models.rows import Rows, StoredRow


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"


class Origin(StrEnum):
    """What brought a revision about."""

    CLUSTER = "cluster"  # a change to the object
    FIRST_LIST = "first-list"  # the object was already there when the mirror began
    VERSION = "version"  # the kind is now read at another API version
    SCHEMA = "schema"  # the server defaults or prunes fields under a new schema
    RULES = "rules"  # the same manifest gets another verdict


class Revision(StoredRow):
    """An object as it was from `at` to `until`."""

    resource = models.ForeignKey(Resource, models.CASCADE, related_name="revisions", db_index=False)
    resource_id: int
    at = models.DateTimeField()
    until = models.DateTimeField(null=True)
    change = models.TextField()
    origin = models.TextField()
    spec_changed = models.BooleanField()
    previous_rank = models.SmallIntegerField(null=True)  # set only if the verdict changed
    # Not a creation, a deletion, or a change of spec or verdict. Retention removes these sooner.
    minor = models.BooleanField()
    # Retention has removed the minor revisions from this time on, so `at=` shows this one instead.
    stands_in_from = models.DateTimeField(null=True)

    objects = Rows.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["resource", "at"], name="revision_by_resource"),  # a history
            models.Index(fields=["at"], name="revision_by_time"),  # the timeline
            models.Index(  # the timeline with only=spec
                fields=["at"], condition=models.Q(spec_changed=True), name="revision_edits"
            ),
            models.Index(  # the timeline with only=verdict
                fields=["at"],
                condition=models.Q(previous_rank__isnull=False),
                name="revision_flips",
            ),
            models.Index(fields=["kind", "at"], name="revision_by_kind"),  # tables with at=
            models.Index(  # retention
                fields=["minor", "until"],
                condition=models.Q(until__isnull=False),
                name="revision_by_end",
            ),
        ]


class RevisionBody(models.Model):
    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="body")
    search = models.TextField()
    manifest = models.TextField()

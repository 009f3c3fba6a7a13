from enum import StrEnum
from typing import Any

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


class Snapshot(models.Model):
    """A compressed manifest, from which some revisions of its object are stored as differences."""

    resource = models.ForeignKey(Resource, models.CASCADE, related_name="+")
    resource_id: int
    # The lines of search text that all those revisions have.
    search = models.TextField()
    data = models.BinaryField()


class RevisionBody(models.Model):
    """A revision has none while its manifest is still that of its resource."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="body")
    search = models.TextField()  # the lines that are not in its snapshot
    manifest = models.TextField()  # only as release 0.1.0 stored it, with no snapshot
    snapshot = models.ForeignKey(Snapshot, models.DO_NOTHING, null=True, related_name="bodies")
    difference = models.BinaryField(null=True)  # none if it equals its snapshot


class RevisionSearch(models.Func):
    """The search text of a revision, in no order."""

    output_field = models.TextField()

    def __init__(self) -> None:
        super().__init__("body__search", "resource__search__text", "body__snapshot__search")

    def as_sql(self, compiler: Any, connection: Any, *_: Any, **__: Any) -> Any:
        own, present, shared = (compiler.compile(one)[0] for one in self.get_source_expressions())
        return f"(COALESCE({own}, {present}) || COALESCE({shared}, ''))", []

from django.db import models


class Lease(models.Model):
    """The right of one task to do a job. It expires by the database's clock."""

    name = models.TextField(primary_key=True)
    holder = models.TextField()
    expires_at = models.DateTimeField()

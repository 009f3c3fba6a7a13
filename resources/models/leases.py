from django.db import models

# With a context's name after it, the lease of whoever reads that context.
CONTEXT_LEASE = "context "


class Lease(models.Model):
    """The right of one task to do a job. It expires by the database's clock."""

    name = models.TextField(primary_key=True)
    holder = models.TextField()
    expires_at = models.DateTimeField()

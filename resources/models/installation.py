import secrets

from django.db import models


def new_key() -> str:
    return secrets.token_hex(32)


class Installation(models.Model):
    """The one row that all parts of an installation share."""

    # Keys the digests in masks. It is not the secret key, whose rotation would change every mask.
    redaction_key = models.TextField(default=new_key)
    # Unless a setting gives one. An installation that release 0.1.0 made has none.
    budget_bytes = models.BigIntegerField(null=True, default=10**10)
    # When the budget last took history away, and up to which time.
    pruned_at = models.DateTimeField(null=True)
    pruned_before = models.DateTimeField(null=True)

import secrets

from django.db import models


def new_key() -> str:
    return secrets.token_hex(32)


class Installation(models.Model):
    """The one row that all parts of an installation share."""

    # Keys the digests in masks. It is not the secret key, whose rotation would change every mask.
    redaction_key = models.TextField(default=new_key)

"""What links do when something happens elsewhere."""

import logging
from datetime import datetime
from typing import Any

from django.db import DatabaseError, connection
from django.db.models.signals import post_save
from django.dispatch import receiver

from dashboard import environment
from dashboard.access.models import Person
from dashboard.access.people import person_disabled
from dashboard.audit.endings import maintain_links, may_open, review
from dashboard.audit.models import Link
from dashboard.audit.redacting import revoke_unmasked
from dashboard.signals import redacted, started_serving
from resources.reading.pipeline import Rules
from resources.sync.retention import maintained

log = logging.getLogger(__name__)


@receiver(person_disabled)
def _disabled(person: Person, **_: Any) -> None:
    review(Link.live().filter(maker=person))


@receiver(post_save, sender=Person)
def _signed_in(instance: Person, created: bool, **_: Any) -> None:
    """Single sign-on brings a person's groups and name up to date, and so their grants."""
    if not created and not instance.disabled_at:
        review(Link.live().filter(maker=instance))


@receiver(started_serving)
def _started(**_: Any) -> None:
    """Grants change only with a restart. One that merely lacks --config erases nothing yet."""
    try:
        for link in Link.live() if environment.text("CONFIG") else ():
            may_open(link)
    except DatabaseError:
        log.warning("The database does not answer, so audit links are checked as they are opened.")
    # The main thread has no more use for it.
    if not connection.in_atomic_block:
        connection.close()


@receiver(maintained)
def _maintained(now: datetime, **_: Any) -> None:
    maintain_links(now)


@receiver(redacted)
def _redacted(rules: Rules, **_: Any) -> list[str]:
    return revoke_unmasked(rules)

"""Ends links: the copy is erased, and the record stays."""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from dashboard.audit.models import Ending, Link, Piece
from dashboard.audit.rights import Standing, grants_digest, standing
from resources.sync.writes import writing

# A copy that is unfinished after this long belongs to a process that has died.
_ABANDONED = timedelta(hours=1)

log = logging.getLogger(__name__)


def end(link: Link, ending: Ending, by: str = "") -> None:
    """A link that has already ended keeps its first ending."""
    at = timezone.now()
    if ending is Ending.EXPIRED or link.expires_at <= at:
        ending, at, by = Ending.EXPIRED, link.expires_at, ""
    with writing():
        running = Link.objects.filter(pk=link.pk, ended_at=None)
        ended = running.update(ended_at=at, ending=ending.value, ended_by=by, needs=[])
        Piece.objects.filter(link=link).delete()
    link.refresh_from_db(fields=["ended_at", "ending", "ended_by"])
    if ended:
        log.info("Audit link %d has ended: %s%s", link.pk, ending, by and f" by {by}")


def may_open(link: Link) -> bool:
    """Ends the link if it is due. Only a web server may ask, since its grants are the real ones."""
    if link.ended_at:
        return False
    if link.expires_at <= timezone.now():
        end(link, Ending.EXPIRED)
        return False
    found = standing(link)
    if found is Standing.LOST:
        end(link, Ending.DISABLED if link.maker.disabled_at else Ending.GRANT)
    elif link.grants_digest != (current := grants_digest()):
        with writing():
            Link.objects.filter(pk=link.pk).update(grants_digest=current)
    return found is Standing.ALLOWED


def review(links: Iterable[Link]) -> None:
    """For any process. One that has other grants than the web server cannot judge rights."""
    own = grants_digest()
    for link in links:
        if link.maker.disabled_at:
            end(link, Ending.DISABLED)
        elif link.grants_digest == own and standing(link) is Standing.LOST:
            end(link, Ending.GRANT)


def maintain_links(now: datetime) -> None:
    running = Link.objects.filter(ended_at=None)
    for link in running.exclude(sha256="").filter(expires_at__lte=now).defer("needs"):
        end(link, Ending.EXPIRED)
    for link in Link.objects.filter(sha256="", created_at__lt=now - _ABANDONED):
        with writing():
            link.delete()
    review(Link.live())

"""Tokens: personal ones, KINDSIGHT_ADMIN_TOKEN, and that of the printed link."""

import hashlib
import logging
import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from dashboard.access.models import Person, Session, Token
from dashboard.access.people import Refused, administrator, person_named
from resources.models.writes import writing

LONGEST_LABEL = 100
MOST_DAYS = 3650
MOST_TOKENS = 100

# It is stored nowhere, so it ends with the process. The prefixes let logs and scanners spot tokens.
LINK_TOKEN = "ksl_" + secrets.token_hex(24)
_PERSONAL_PREFIX = "ksp_"
# Release 0.1.0 can run on during an upgrade. It would let such a token write if it knew the prefix.
_READ_ONLY_PREFIX = "ksr_"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    """A person, and the proof of it that can be taken away."""

    person: Person
    token: Token | None = None
    by_admin_token: bool = False

    @property
    def read_only(self) -> bool:
        return self.token is not None and self.token.read_only


def digest(secret: str) -> str:
    # These secrets are random and long, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def identify(secret: str) -> Identity | None:
    if settings.ADMIN_TOKEN and constant_time_compare(secret, settings.ADMIN_TOKEN):
        return Identity(administrator(), by_admin_token=True)
    if constant_time_compare(secret, LINK_TOKEN):
        return Identity(administrator())
    if not secret.startswith((_PERSONAL_PREFIX, _READ_ONLY_PREFIX)):
        return None
    tokens = Token.usable().filter(digest=digest(secret), person__disabled_at=None)
    token = tokens.select_related("person").first()
    return Identity(token.person, token) if token else None


def issue(
    name: str, by: str, label: str = "", days: int | None = None, read_only: bool = False
) -> tuple[Token, str]:
    """A new token for the person of that name, and its secret, which is not kept."""
    label = label.strip()
    if len(label) > LONGEST_LABEL or not label.isprintable():
        raise Refused(f"Give a label of at most {LONGEST_LABEL} printable characters.")
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise Refused(f"Give 1 to {MOST_DAYS} days, or none for a token that does not expire.")
    secret = (_READ_ONLY_PREFIX if read_only else _PERSONAL_PREFIX) + secrets.token_hex(24)
    with writing():
        person = person_named(name)
        if person.disabled_at:
            raise Refused(f"{person} is disabled; enable them first.")
        if Token.usable().filter(person=person).count() >= MOST_TOKENS:
            raise Refused(f"{person} already has {MOST_TOKENS} tokens; revoke one first.")
        token = Token.objects.create(
            person=person,
            label=label,
            digest=digest(secret),
            issued_by=by,
            read_only=read_only,
            expires_at=timezone.now() + timedelta(days=days) if days else None,
        )
    log.info("Token %d was issued to %s by %s", token.pk, person, by)
    return token, secret


def revoke(token: Token, by: str) -> None:
    with writing():
        Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())
        Session.objects.filter(token=token).delete()
    log.info("Token %d of %s was revoked by %s", token.pk, token.person, by)

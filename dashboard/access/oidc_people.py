"""Turns what an OIDC provider says about someone into a person."""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.utils import timezone

from dashboard.access.grants import SUBJECT_PREFIX
from dashboard.access.models import Person
from resources.sync.writes import writing

# ASCII only: lower-casing turns some other letters, such as the Kelvin sign, into ASCII ones.
_ADDRESS = re.compile(r"[\w.!#$%&'+/=?^`{|}~-]{1,64}@[\w.-]{1,189}", re.ASCII)


def person_from(claims: Mapping[str, Any]) -> Person | None:
    """The person, with their name and groups brought up to date. None if they are disabled."""
    issuer, subject = settings.OIDC_ISSUER, claims["sub"]
    name = _verified_address(claims) or SUBJECT_PREFIX + subject
    with writing():
        locked = Person.objects.select_for_update()
        person = locked.filter(issuer=issuer, subject=subject).first()
        holder = locked.filter(name=name).first()
        if any(found and found.disabled_at for found in (person, holder)):
            return None
        if holder and not person and not holder.subject:
            # An administrator issued a token to this address before its first sign-in.
            person = holder
        elif holder and holder != person:
            # The address has passed to another account, which gets none of the old one's tokens
            # or links, while the old one loses the address's grants.
            holder.name = f"former:{holder.pk}:{name}"
            holder.save(update_fields=["name"])
        person = person or Person()
        person.name, person.issuer, person.subject = name, issuer, subject
        person.groups, person.groups_confirmed_at = _groups(claims), timezone.now()
        person.save()
    return person


def _verified_address(claims: Mapping[str, Any]) -> str:
    address = claims.get("email")
    verified = claims.get("email_verified", settings.OIDC_TRUST_EMAIL)
    # Some providers send the word as text.
    if (verified is True or verified == "true") and isinstance(address, str):
        return address.lower() if _ADDRESS.fullmatch(address) else ""
    return ""


def _groups(claims: Mapping[str, Any]) -> list[str]:
    found = claims.get(settings.OIDC_GROUPS_CLAIM)
    groups = found if isinstance(found, list) else [found]
    return sorted({group for group in groups if isinstance(group, str) and group.isprintable()})

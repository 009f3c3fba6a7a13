"""Turns what an OIDC provider says about someone into a person."""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from dashboard.access.grants import SUBJECT_PREFIX
from dashboard.access.models import Person
from resources.models.writes import writing

# ASCII only: lower-casing turns some other letters, such as the Kelvin sign, into ASCII ones.
_ADDRESS = re.compile(r"[\w.!#$%&'+/=?^`{|}~-]{1,64}@[\w.-]{1,189}", re.ASCII)


def person_from(claims: Mapping[str, Any]) -> Person | None:
    """The person, with their name and groups brought up to date. None if they are disabled."""
    issuer, subject = settings.OIDC_ISSUER, claims["sub"]
    name = _verified_address(claims) or SUBJECT_PREFIX + subject
    with writing():
        locked = Person.objects.select_for_update()
        person = _with_subject(locked, subject)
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
        person.groups_withheld = _groups_are_withheld(claims)
        person.save()
    return person


def would_lose_rights(claims: Mapping[str, Any]) -> bool:
    """Whether these claims leave out an address or groups that the person is known to have."""
    person = _with_subject(Person.objects.all(), claims["sub"])
    if person is None:
        return False
    loses_address = _ADDRESS.fullmatch(person.name) and not _verified_address(claims)
    return bool(loses_address or (person.groups and settings.OIDC_GROUPS_CLAIM not in claims))


def _with_subject(people: QuerySet[Person], subject: str) -> Person | None:
    spellings = (settings.OIDC_ISSUER, f"{settings.OIDC_ISSUER}/")
    return people.filter(subject=subject, issuer__in=spellings).order_by("issuer").first()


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


def _groups_are_withheld(claims: Mapping[str, Any]) -> bool:
    """The claim is only referred to (OpenID Connect Core, 5.6.2), as by Entra ID's overage."""
    name, elsewhere = settings.OIDC_GROUPS_CLAIM, claims.get("_claim_names")
    return name not in claims and isinstance(elsewhere, dict) and name in elsewhere

"""Single sign-on. mozilla-django-oidc runs the code flow, with endpoints found by discovery."""

import logging
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import jwt
import requests
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_GET
from mozilla_django_oidc.auth import OIDCAuthenticationBackend  # type: ignore[import-untyped]
from mozilla_django_oidc.views import OIDCAuthenticationRequestView  # type: ignore[import-untyped]

from dashboard.access import sessions
from dashboard.access.models import Person
from dashboard.access.oidc_people import person_from
from dashboard.access.sign_in import back_to_sign_in, local_path
from dashboard.access.tokens import Identity

# Those with a public key. With HS256, whoever knows the client secret could sign an ID token.
ALGORITHMS = ("RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "PS256", "EdDSA")
CLOCK_DRIFT = timedelta(minutes=1)

_FAILURES = (requests.RequestException, jwt.PyJWTError, SuspiciousOperation, KeyError, ValueError)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Provider:
    issuer: str
    options: dict[str, Any]  # under the names of the library's settings

    def setting(self, name: str, *default: Any) -> Any:
        return self.options[name] if name in self.options else getattr(settings, name, *default)


def discover() -> Provider:
    """Asked at each sign-in, so that Kindsight starts and serves while the provider is down."""
    if not settings.OIDC_ISSUER:
        raise Http404
    base = settings.OIDC_ISSUER.rstrip("/")
    answer = requests.get(f"{base}/.well-known/openid-configuration", timeout=settings.OIDC_TIMEOUT)
    answer.raise_for_status()
    found = answer.json()
    if not isinstance(found, dict) or str(found.get("issuer")).rstrip("/") != base:
        raise ValueError("the provider names another issuer than KINDSIGHT_OIDC_ISSUER")
    methods = found.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
    options = {
        "OIDC_OP_AUTHORIZATION_ENDPOINT": found["authorization_endpoint"],
        "OIDC_OP_TOKEN_ENDPOINT": found["token_endpoint"],
        "OIDC_OP_JWKS_ENDPOINT": found["jwks_uri"],
        "OIDC_OP_USER_ENDPOINT": found.get("userinfo_endpoint"),
        "OIDC_TOKEN_USE_BASIC_AUTH": "client_secret_post" not in methods,
    }
    return Provider(found["issuer"], options)


class Departure(OIDCAuthenticationRequestView):  # type: ignore[misc]
    def __init__(self, provider: Provider) -> None:
        self.get_settings = provider.setting
        super().__init__()


class Backend(OIDCAuthenticationBackend):  # type: ignore[misc]
    def __init__(self, provider: Provider) -> None:
        self.provider, self.get_settings = provider, provider.setting
        super().__init__()

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        """The library would check neither issuer nor audience, and allow for no clock's drift."""
        client = settings.OIDC_RP_CLIENT_ID
        claims = jwt.decode(
            token,
            key,
            ALGORITHMS,
            audience=client,
            issuer=self.provider.issuer,
            leeway=CLOCK_DRIFT,
            options={"require": ["sub"]},
        )
        if claims.get("azp", client) != client:
            raise ValueError("the ID token was issued to another client")
        if not claims["sub"] or not claims["sub"].isprintable():
            raise ValueError("the ID token's subject is empty or not printable")
        return claims

    def retrieve_matching_jwk(self, token: str) -> jwt.PyJWK:
        """The library fails on a token with no key id, which a provider with one key may send."""
        if "kid" in jwt.get_unverified_header(token):
            key: jwt.PyJWK = super().retrieve_matching_jwk(token)
            return key
        answer = requests.get(self.OIDC_OP_JWKS_ENDPOINT, timeout=settings.OIDC_TIMEOUT)
        answer.raise_for_status()
        return jwt.PyJWKSet.from_dict(answer.json()).keys[0]

    def get_or_create_user(
        self, access_token: str, id_token: str, payload: dict[str, Any]
    ) -> Person | None:
        # Providers differ in which of the two holds the address and the groups.
        more = self.get_userinfo(access_token, id_token, payload) if self._lacks(payload) else {}
        if more and more["sub"] != payload["sub"]:
            raise ValueError("the user info is about another subject than the ID token")
        if more.get("email") != payload.get("email"):
            # A verdict on one address says nothing of another.
            (more if "email" in payload else payload).pop("email_verified", None)
        person = person_from(more | payload)
        if person is None:
            raise Disabled
        return person

    def _lacks(self, payload: dict[str, Any]) -> bool:
        wanted = {"email", "email_verified", settings.OIDC_GROUPS_CLAIM}
        return bool(self.OIDC_OP_USER_ENDPOINT) and not wanted <= payload.keys()


class Disabled(Exception):
    """The provider vouches for someone whom an administrator has disabled."""


@login_not_required
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    try:
        response: HttpResponse = Departure(discover()).get(request)
    except _FAILURES as error:
        return _failed(repr(error))
    return response


@login_not_required
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    """In place of the library's view, which would sign in a user of django.contrib.auth."""
    if not settings.OIDC_ISSUER:
        raise Http404
    attempt = request.session.get("oidc_states", {}).pop(request.GET.get("state"), None)
    if attempt is None:
        return _failed("this browser did not start it, or took too long")
    request.session.modified = True
    if "code" not in request.GET:
        answer = f"{request.GET.get('error')}: {request.GET.get('error_description')}"
        return _failed(f"the provider answered {answer[:300]}")
    try:
        person = Backend(discover()).authenticate(
            request, nonce=attempt["nonce"], code_verifier=attempt["code_verifier"]
        )
    except Disabled:
        return back_to_sign_in("disabled")
    except _FAILURES as error:
        return _failed(repr(error))
    if person is None:
        return _failed("the provider's answer was not accepted")
    response = HttpResponseRedirect(local_path(request.session.get("oidc_login_next") or ""))
    length = min(settings.OIDC_SESSION_LASTS, settings.OIDC_GROUPS_LAST)
    sessions.start(request, response, Identity(person), length)
    return response


def _failed(reason: str) -> HttpResponse:
    log.warning("Single sign-on with %s failed: %s", settings.OIDC_ISSUER, reason)
    return back_to_sign_in("provider")

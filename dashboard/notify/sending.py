"""Makes one attempt to hand messages to a receiver. No error of its own quotes the URL."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import orjson
from django.utils import timezone

from dashboard.notify.messages import Event, Message
from dashboard.notify.plain_text import inert
from dashboard.notify.routes import Route, RouteType, Secret
from dashboard.paths import iso

if TYPE_CHECKING:
    from standardwebhooks import Webhook

TIMEOUTS = (5, 15)  # in seconds: to connect, and to be answered
# An alert outlasts a restart of Kindsight, which would otherwise look like a recovery.
ALERT_LASTS = timedelta(hours=1)

_ALERTS = "/api/v2/alerts"
_REJECTED = (400, 413, 422)
_HEADINGS = {Event.CHANGED: "Changed: ", Event.CLOSED: "Ended: "}


@dataclass
class Undelivered(Exception):
    why: str
    retry_after: timedelta = timedelta()
    rejected: bool = False  # The receiver is well, and will not take this notice.

    def __str__(self) -> str:
        return self.why


def sender_of(route: Route) -> Callable[[str, Sequence[Message]], None]:
    """Raises ValueError, with the key, for a route that cannot send."""
    if route.type is RouteType.APPRISE:
        return partial(_through_apprise, _service(route.url))
    url = _http_url(route.url)
    if route.type is RouteType.ALERTMANAGER:
        return partial(_to_alertmanager, url)
    return partial(_to_webhook, url, _signer(route.secret) if route.secret else None)


def send(route: Route, notice_id: str, messages: Sequence[Message]) -> None:
    """Raises Undelivered."""
    try:
        sender = sender_of(route)
    except ValueError as error:
        raise Undelivered(str(error)) from None
    sender(notice_id, messages)


def _to_webhook(
    url: str, signer: "Webhook | None", notice_id: str, messages: Sequence[Message]
) -> None:
    message = messages[0]
    said = {"id": notice_id, "event": message.event, "url": message.url, "title": message.title}
    body, now = orjson.dumps(said | message.fields), timezone.now()
    headers = {"webhook-id": notice_id, "webhook-timestamp": str(int(now.timestamp()))}
    if signer:
        headers["webhook-signature"] = signer.sign(notice_id, now, body.decode())
    _post(url, body, headers)


def _to_alertmanager(base: str, _: str, messages: Sequence[Message]) -> None:
    parts = urlsplit(base)
    url = parts._replace(path=parts.path.rstrip("/").removesuffix(_ALERTS) + _ALERTS).geturl()
    _post(url, orjson.dumps([_alert(one, timezone.now()) for one in messages]), {})


def _alert(message: Message, now: datetime) -> dict[str, Any]:
    lasts = {Event.CLOSED: timedelta(), Event.TEST: timedelta(minutes=1)}
    return {
        "labels": {name: value for name, value in message.labels.items() if value},
        # Alertmanager's templates hand these to chat services as they are.
        "annotations": {
            "summary": inert(message.title),
            "description": "\n".join(map(inert, message.lines)),
        },
        "startsAt": iso(min(message.began_at, now)),
        "endsAt": iso(now + lasts.get(message.event, ALERT_LASTS)),
        "generatorURL": message.url,
    }


def _post(url: str, body: bytes, headers: dict[str, str]) -> None:
    import requests

    headers = headers | {"Content-Type": "application/json", "User-Agent": "kindsight"}
    try:
        with requests.post(
            url, body, headers=headers, timeout=TIMEOUTS, allow_redirects=False, stream=True
        ) as answer:
            status, retry_after = answer.status_code, answer.headers.get("Retry-After", "")
    except requests.exceptions.SSLError:
        why = "TLS failed. Name a private authority's certificate in REQUESTS_CA_BUNDLE."
        raise Undelivered(why) from None
    except requests.Timeout:
        raise Undelivered("The receiver did not answer in time.") from None
    except OSError:
        raise Undelivered("The receiver could not be reached, or hung up.") from None
    if not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        why = f"The receiver answered {status}."
        raise Undelivered(why, _pause(retry_after), rejected=status in _REJECTED)


def _pause(retry_after: str) -> timedelta:
    """The header holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        return timedelta(seconds=int(retry_after))
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(retry_after) - timezone.now()
    return timedelta()


def _through_apprise(service: Any, _: str, messages: Sequence[Message]) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType

    message = messages[0]
    if service.service_name == "Pager Duty":
        service.action, service.dedup = "map", f"kindsight-{message.subject}"
    # Mail is escaped by Apprise, and has no mentions.
    safe = str if service.service_name == "E-Mail" else inert
    types = {Event.CLOSED: NotifyType.SUCCESS, Event.TEST: NotifyType.INFO}
    with Apprise(service).notify(
        title=_HEADINGS.get(message.event, "") + safe(" ".join(message.title.split())),
        body="\n".join([*map(safe, message.lines), message.url]),
        notify_type=types.get(message.event, NotifyType.FAILURE),
        body_format=NotifyFormat.TEXT,
    ) as result:
        if result:
            return
        # Apprise's own words can quote the URL, so only a status is taken from them.
        status = re.search(r"error=(\d{3})", " ".join(map(str, result.logs())))
    if not status:
        raise Undelivered(f"{service.service_name} could not be reached, or refused the notice.")
    why = f"{service.service_name} answered {status[1]}."
    raise Undelivered(why, rejected=int(status[1]) in _REJECTED)


def _service(url: Secret) -> Any:
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(app_id="Kindsight", app_desc="Kindsight", interpret_emojis=False)
    if not (service := Apprise.instantiate(url.reveal(), asset)):
        raise ValueError(
            f"{url.where} is no URL that Apprise takes, such as slack://TOKEN/#channel. "
            "For a plain POST, use the type webhook."
        )
    return service


def _http_url(url: Secret) -> str:
    text = url.reveal()
    with suppress(ValueError):
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    raise ValueError(f"{url.where} must be a URL that begins with http:// or https://.")


def _signer(secret: Secret) -> "Webhook":
    from standardwebhooks import Webhook

    text = secret.reveal()
    base64 = re.fullmatch(r"(?:whsec_)?([A-Za-z0-9+/]{2,})=*", text)
    if not base64 or len(base64[1]) % 4 == 1:
        raise ValueError(f"{secret.where} must be base64, as from `openssl rand -base64 32`.")
    return Webhook(text)

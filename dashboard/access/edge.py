"""Middleware for hosts and schemes, on either side of Django's SecurityMiddleware."""

from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase
from django.http.request import split_domain_port

Handler = Callable[[HttpRequest], HttpResponseBase]

# A kubelet and Prometheus send the pod's address as the host. These routes make no use of it.
ANY_HOST = ("/healthz", "/readyz", "/metrics")

_PROTO = "HTTP_X_FORWARDED_PROTO"
_DIRECT = "kindsight.direct"


def check_host(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            request.get_host()
        except DisallowedHost:
            if request.path not in ANY_HOST:
                return HttpResponseBadRequest(
                    "Kindsight does not answer to this host name; "
                    "add it to KINDSIGHT_ALLOWED_HOSTS, or set KINDSIGHT_PUBLIC_URL.\n",
                    content_type="text/plain",
                )
            request.META["HTTP_HOST"] = "localhost"
        return get_response(request)

    return middleware


def assume_https(get_response: Handler) -> Handler:
    """Let SecurityMiddleware redirect only what a proxy says came over plain HTTP.

    A request for the public host without that header would be redirected for ever, and one for
    another host (loopback, a Service's name) did not come through the proxy.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if settings.SECURE_SSL_REDIRECT and _PROTO not in request.META:
            public = split_domain_port(settings.SECURE_SSL_HOST)
            host, port = split_domain_port(request.get_host())
            request.META[_DIRECT] = (host, "" if port == "443" else port) != public
            request.META[_PROTO] = "https"
        return get_response(request)

    return middleware


def restore_http(get_response: Handler) -> Handler:
    """Give a direct request its real scheme back, for the CSRF check and for absolute URLs."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.META.get(_DIRECT):
            del request.META[_PROTO]
        return get_response(request)

    return middleware

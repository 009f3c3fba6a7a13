"""Compresses answers, except where their size could give a secret away.

Whoever can make a browser send requests with text of their choice, and sees the sizes of the
answers, can guess the rest of a compressed page (BREACH). Django pads each answer by a random
length and masks the CSRF token anew. This also leaves out what such an attack would need.
"""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

# These can show a token, or the address of an audit link.
_WITH_SECRETS = ("/account", "/sign-in", "/links", "/api/v1/links", "/api/v1/tokens")


class Compression(GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if (
            request.method != "GET"
            or request.path.startswith(_WITH_SECRETS)
            or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            # By its length a client tells that a download was cut short.
            or (response.streaming and response.has_header("Content-Length"))
        ):
            return response
        return super().process_response(request, response)

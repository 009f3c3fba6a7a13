"""Where a request came from."""

import re
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest

_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def client_address(request: HttpRequest) -> str:
    """The address that the outermost trusted proxy saw, or else that of the peer."""
    peer = str(request.META.get("REMOTE_ADDR", ""))
    hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if not 0 < settings.TRUSTED_PROXIES <= len(hops):
        return peer
    # Each proxy appends its peer. Whatever stands further left, the client may have written.
    hop = hops[-settings.TRUSTED_PROXIES].strip()
    if found := _WITH_PORT.fullmatch(hop):
        hop = found[1] or found[2]
    try:
        # An IPv6 zone, after the percent sign, is free text.
        return str(ip_address(hop.partition("%")[0]))
    except ValueError:
        return peer

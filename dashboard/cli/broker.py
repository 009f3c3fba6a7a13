"""Checks KINDSIGHT_BROKER_URL, on whose faults Celery would retry for ever or crash."""

import os
from urllib.parse import parse_qsl

from dashboard.cli.failures import Failure

_NAME = "KINDSIGHT_BROKER_URL"
_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_CERT_REQS = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")


def check_broker_url(url: str) -> None:
    from inspect import signature

    from redis import SSLConnection

    if not url:
        raise Failure(
            f"{_NAME} is not set; set it to your Redis, such as "
            "redis://localhost:6379/0, or run `kindsight serve`, which needs none."
        )
    # Celery would take any other text for the name of a RabbitMQ host.
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise Failure(f"{_NAME} must be an address such as redis://localhost:6379/0.")
    for key, value in parse_qsl(url.partition(";")[0].partition("?")[2]):
        if key.startswith("ssl_") and key not in signature(SSLConnection).parameters:
            raise Failure(f"{_NAME} has the unknown option {key}; name a CA with ssl_ca_certs.")
        if key == "ssl_cert_reqs" and value not in _CERT_REQS:
            raise Failure(f"ssl_cert_reqs in {_NAME} must be required or none, not {value!r}.")
        if key in _FILES and not os.access(value, os.R_OK):
            raise Failure(f"{key} in {_NAME} names {value}, which cannot be read; check the path.")

"""The web server of `serve`, `demo` and `web`."""

import errno
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from dashboard.cli.failures import Failure

# Pages are bound by the processor, so more threads only take turns.
THREADS = 4
# The largest request is a form with a note. waitress takes a whole body before any sign-in.
MAX_BODY = 4 * 1024 * 1024
FINISH_SECONDS = 1
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM end the block, through its clean-up, and are no error."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A closed terminal ends it too, unless nohup says otherwise.
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def listen(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    if not host:
        raise Failure("--host is empty; give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            cause = f"Port {port} is in use on {host}; stop what uses it, or choose another --port."
        elif code == errno.EACCES:
            cause = f"You may not listen on port {port}; choose a --port above 1023."
        else:
            cause = f"{host} is not an address of this machine; choose another --host."
        raise Failure(cause) from error


@contextmanager
def serving(listener: socket.socket, host: str) -> Iterator[str]:
    """Serves pages from other threads, and gives their URL."""
    from django.conf import settings
    from waitress.server import create_server  # type: ignore[import-untyped]

    from dashboard.signals import started_serving
    from dashboard.wsgi import application

    host = host.strip("[]")
    name = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name]
    server = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        ident="Kindsight",
        max_request_body_size=MAX_BODY,
        # select() fails on descriptors above 1,023, and each watch holds one.
        asyncore_use_poll=True,
        # The settings decide whether to believe a proxy's headers.
        clear_untrusted_proxy_headers=False,
    )
    threading.Thread(target=server.run, name="web", daemon=True).start()
    try:
        started_serving.send(sender=None)
        yield f"http://{_EVERYWHERE.get(host, name)}:{listener.getsockname()[1]}"
    finally:
        server.task_dispatcher.shutdown(timeout=FINISH_SECONDS)


def print_sign_in_link(url: str) -> None:
    from dashboard.access.sign_in import sign_in_link

    click.echo(f"Kindsight is running. Sign in with this link:\n\n  {sign_in_link(url)}\n")

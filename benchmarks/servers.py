"""Web servers side by side, before one small application, while other clients misbehave.

It needs `pip install granian gunicorn waitress`, which Kindsight itself does not.
"""

import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path

from benchmarks.measuring import cpu_seconds_with_children
from resources.open_files import allow_many_sockets
from tests.support.processes import Process, free_port

APP = "benchmarks.servers:application"
# Each has four threads.
SERVERS = {
    "waitress": "waitress --listen=127.0.0.1:{} --connection-limit=4000 --asyncore-use-poll " + APP,
    "Gunicorn": "gunicorn --bind=127.0.0.1:{} --threads=4 --worker-connections=4000 " + APP,
    "Granian": "granian --port={} --interface=wsgi --blocking-threads=4 --backpressure=4000 " + APP,
    "Uvicorn, as Kindsight runs it": "benchmarks.servers {}",
}
_HEAD = b" HTTP/1.1\r\nHost: localhost\r\n"
OTHERS = {
    "Alone": (0, b""),
    "1,000 idle": (1000, b""),
    "20 send slowly": (20, b"POST /form" + _HEAD + b"Content-Length: 100\r\n\r\nhalf"),
    "20 paused downloads": (20, b"GET /download" + _HEAD + b"\r\n"),
}
REQUESTS = 500

urlpatterns = [
    path("page", lambda request: HttpResponse(b"x" * 5000)),
    path("form", lambda request: HttpResponse(request.body)),
    path("download", lambda request: StreamingHttpResponse(b"x" * 2**16 for _ in range(1000))),
]
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="unused")
django.setup()
application = WSGIHandler()


def main() -> None:
    allow_many_sockets()
    print("| Server |", " | ".join(OTHERS), "|\n|", " --- |" * (len(OTHERS) + 1))
    for name, command in SERVERS.items():
        print(f"| {name} |", " | ".join(_results(command)), "|", flush=True)


def _results(command: str) -> Iterator[str]:
    for count, sent in OTHERS.values():
        with ExitStack() as stack:
            port, home = free_port(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
            arguments = [sys.executable, "-m", *command.format(port).split()]
            server = Process(arguments, home / "log", env={"HOME": str(home)})
            stack.callback(server.kill)
            server.wait_until(lambda port=port: _time_pages(port, 1))
            for _ in range(count):
                stack.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(sent)
            time.sleep(2)
            cpu = cpu_seconds_with_children(server.pid)
            times = _time_pages(port, REQUESTS)
            cpu = (cpu_seconds_with_children(server.pid) - cpu) / REQUESTS
            yield (
                f"{statistics.median(times) * 1000:.1f} ms ({cpu * 1000:.1f})"
                if times
                else "No answer"
            )


def _time_pages(port: int, count: int) -> list[float]:
    times = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as client:
        for _ in range(count):
            started = time.perf_counter()
            try:
                client.request("GET", "/page")
                client.getresponse().read()
            except OSError:
                return []
            times.append(time.perf_counter() - started)
    return times


def _serve(port: int) -> None:
    from dashboard.web.server import running

    with running(application, socket.create_server(("127.0.0.1", port))):
        time.sleep(3600)


if __name__ == "__main__":
    _serve(int(sys.argv[1])) if sys.argv[1:] else main()

"""`kindsight notify`."""

from datetime import datetime

import click

from dashboard.cli.failures import Failure
from dashboard.cli.options import storage_options
from dashboard.cli.setup import start_django
from dashboard.cli.terminal import say

_NO_ROUTE = "There is no route; add one under `notify` in the file of --config."


@click.group()
def notify() -> None:
    """List and test the routes of notices."""


@notify.command("list")
@storage_options
def list_routes() -> None:
    """Print each route's last delivery and last error."""
    start_django()
    from dashboard.notify.status import statuses

    if not (found := statuses()):
        say(_NO_ROUTE)
    for one in found:
        say(f"{one.route.name} ({one.route.type}) covers {one.covers}.")
        say(f"  Waiting: {one.waiting}")
        say(f"  Last delivery: {_time(one.state.delivered_at)}")
        say(f"  Last error: {_time(one.state.failed_at)} {one.state.error}".rstrip())


@notify.command("test")
@click.argument("names", nargs=-1, metavar="[ROUTE]...")
@storage_options
def test_routes(names: tuple[str, ...]) -> None:
    """Send a test through these routes, or through all."""
    start_django()
    from django.conf import settings

    known = {route.name: route for route in settings.ROUTES}
    if not known:
        raise Failure(_NO_ROUTE)
    if unknown := [name for name in names if name not in known]:
        raise Failure(f'There is no route "{unknown[0]}"; name one of {", ".join(known)}.')
    from dashboard.notify.rounds import send_test

    failed = []
    for name in names or known:
        failure = send_test(known[name])
        say(f"{name}: {failure or 'The test was delivered.'}")
        failed += [name] if failure else []
    if failed:
        raise Failure(f"The test did not arrive through {', '.join(failed)}.")


def check_routes() -> None:
    """For the commands that send, which alone need the routes' variables."""
    from django.conf import settings

    from dashboard.notify.sending import sender_of

    for route in settings.ROUTES:
        try:
            sender_of(route)
        except ValueError as error:
            raise Failure(str(error)) from None


def _time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC" if time else "never"

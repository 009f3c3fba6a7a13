"""The parts of a team installation, and Django's own commands."""

import time

import click

from dashboard.cli.broker import check_broker_url
from dashboard.cli.failures import database_trouble
from dashboard.cli.options import (
    address_options,
    other_options_ignored,
    storage_options,
    sync_options,
)
from dashboard.cli.server import listen, serving, until_stopped
from dashboard.cli.setup import (
    UNMIGRATED,
    load_django,
    migrate_database,
    pending_migrations,
    require_migrated,
)
from dashboard.cli.terminal import counted, say, warn


@other_options_ignored
@click.command()
@storage_options
def migrate() -> None:
    """Create or upgrade the database's tables."""
    load_django()
    applied = migrate_database()
    say(f"Applied {counted(applied, 'migration')}." if applied else "The database is up to date.")


@other_options_ignored
@click.command()
@address_options
@storage_options
def web(host: str, port: int) -> None:
    """Serve the pages and API of a team installation."""
    with until_stopped():
        load_django()
        with listen(host, port) as listener:
            _warn_unless_ready()
            with serving(listener, host) as url:
                say(f"Kindsight is serving {url}")
                while True:
                    time.sleep(60)


def _warn_unless_ready() -> None:
    """`web` may start before its database does. /readyz keeps visitors away until then."""
    from django.db import OperationalError, connection

    try:
        trouble = UNMIGRATED if pending_migrations() else ""
    except OperationalError as error:
        trouble = database_trouble(error)
    connection.close()
    if trouble:
        warn(f"{trouble} Until then, /readyz answers 503.")


@other_options_ignored
@click.command()
@sync_options
@storage_options
def worker() -> None:
    """Sync clusters for a team installation."""
    _prepare_for_celery()
    from dashboard.celery import run_worker
    from dashboard.cli.targets import check_worker_flags

    check_worker_flags()
    run_worker()


@other_options_ignored
@click.command()
@sync_options
@storage_options
def scheduler() -> None:
    """Hand out the work of a team installation to its workers."""
    _prepare_for_celery()
    from dashboard.celery import run_scheduler

    run_scheduler()


def _prepare_for_celery() -> None:
    load_django()
    from django.conf import settings

    check_broker_url(settings.BROKER_URL)
    require_migrated()


@click.command(
    add_help_option=False,
    context_settings={"ignore_unknown_options": True},
)
@storage_options
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands."""
    load_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["kindsight manage", *arguments])

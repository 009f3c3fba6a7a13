"""`kindsight import`."""

import click

from dashboard.cli.failures import Failure
from dashboard.cli.options import storage_options
from dashboard.cli.setup import start_django
from dashboard.cli.terminal import counted, say


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--name",
    metavar="NAME",
    required=True,
    envvar="KINDSIGHT_NAME",
    show_envvar=True,
    help="The cluster's name in the mirror. A name that was imported before gains history.",
)
@storage_options
def import_(paths: tuple[str, ...], name: str) -> None:
    """Read dumps into the mirror, as a cluster.

    A PATH is a YAML or JSON file, a folder, a .tar.gz, an audit bundle, or - for standard input.
    """
    start_django()
    from resources.sources.files import DumpError
    from resources.sync.importing import ImportRefused

    try:
        _import(paths, name)
    except (DumpError, ImportRefused) as error:
        raise Failure(f"{error} Nothing was stored.") from error


def _import(paths: tuple[str, ...], name: str) -> None:
    from django.conf import settings
    from django.utils import timezone

    from dashboard.cli import dumps
    from dashboard.cli.meter import meter
    from resources.models import Cluster
    from resources.sync.importing import ImportRefused, check_name, import_dump
    from resources.sync.rules import current_rules

    check_name(name)
    dump, notes = dumps.read(paths, settings.EXCLUDED_KINDS)
    for note in notes:
        say(note)
    if not dump.kinds and not (dump.events and Cluster.objects.filter(slug=name).exists()):
        raise ImportRefused(
            f"There are no custom resources in {', '.join(paths)}; "
            "dump some with `kubectl get KIND --all-namespaces -o yaml`."
        )
    total, done = sum(len(kind.objects) for kind in dump.kinds), 0
    with meter() as tell:

        def advance(objects: int) -> None:
            nonlocal done
            done += objects
            tell(f"Storing: {done:,} of {counted(total, 'object')}")

        result = import_dump(name, dump, timezone.now(), current_rules(), advance)
    read = f"{counted(total, 'object')} of {counted(len(dump.kinds), 'kind')}"
    read += f" and {counted(result.events, 'Event')}" if result.events else ""
    if not result.changed:
        say(f"Nothing changed: {name} already has these {read}.")
        return
    replaced = f", {result.replaced:,} replaced under a new uid" if result.replaced else ""
    say(f"Imported {read} as {name}: {result.stored:,} new or changed{replaced}.")
    say("If no server runs on this data, see them with `kindsight serve --no-cluster`.")

"""`kindsight check`."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from dashboard.cli.failures import Failure
from dashboard.cli.options import (
    cluster_flags_given,
    cluster_options,
    config_option,
    other_options_ignored,
)
from dashboard.cli.terminal import counted, plain, warn

if TYPE_CHECKING:
    from dashboard.cli.findings import Finding, Unchecked

FAILED, INCOMPLETE = 1, 2
# A longer cell pushes its own row to the right, and not all the others.
_WIDEST = 60


@other_options_ignored
@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--output",
    "-o",
    type=click.Choice(["table", "json"]),
    default="table",
    show_default=True,
    envvar="KINDSIGHT_OUTPUT",
    show_envvar=True,
)
@cluster_options
@config_option
def check(paths: tuple[str, ...], output: str) -> None:
    """Print verdicts for dumps or, with no PATH, for clusters.

    Exits with 1 if any object is degraded, stuck or overdue, else with 2 if something could not be
    checked, else with 0. It needs no server or database.
    """
    from django.core.exceptions import ImproperlyConfigured

    from dashboard import environment
    from dashboard.cli.findings import Finding, Unchecked, rules_from
    from dashboard.cli.inspection import Inspection
    from dashboard.config import load_config
    from resources.reading.verdicts import Verdict

    if paths and (flags := cluster_flags_given()):
        raise click.UsageError(
            f"{flags[0]} applies only to clusters, and a PATH is checked whole; leave one out."
        )
    try:
        config = load_config(environment.text("CONFIG"))
        inspection = Inspection(rules_from(config), config.exclude, datetime.now(UTC))
    except (ValueError, ImproperlyConfigured) as error:
        raise Failure(str(error), INCOMPLETE) from error
    results = list(inspection.of_files(paths) if paths else inspection.of_clusters())
    unchecked = [result for result in results if isinstance(result, Unchecked)]
    rank = {verdict: place for place, verdict in enumerate(Verdict)}
    findings = sorted(
        (result for result in results if isinstance(result, Finding)),
        key=lambda f: (not f.fails, rank[f.verdict], f.cluster or "", f.kind, f.namespace, f.name),
    )
    if output == "json":
        lists = {"items": list(map(asdict, findings)), "unchecked": list(map(asdict, unchecked))}
        click.echo(json.dumps(lists, indent=2))
    elif findings or not unchecked:
        _print_table(findings)
        click.echo(_summary(findings))
    _print_unchecked(unchecked)
    failed = any(finding.fails for finding in findings)
    raise SystemExit(FAILED if failed else INCOMPLETE if unchecked else 0)


def _print_table(findings: Sequence["Finding"]) -> None:
    if not findings:
        return
    rows = [["CLUSTER", "KIND", "NAMESPACE", "NAME", "VERDICT", "REASON", "MESSAGE"]]
    for f in findings:
        verdict = ",".join([f.verdict, *["stuck"] * f.stuck, *["overdue"] * f.overdue])
        cells = (f.cluster or "", f.kind, f.namespace, f.name, verdict, f.reason, f.message)
        rows.append([plain(cell) or "-" for cell in cells])
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*rows, strict=True)]
    first = 0 if any(f.cluster for f in findings) else 1
    for row, fails in zip(rows, [False, *(f.fails for f in findings)], strict=True):
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if fails:
            padded[4] = click.style(padded[4], fg="red", bold=True)
        click.echo("  ".join(padded[first:]).rstrip())
    click.echo()


def _summary(findings: Sequence["Finding"]) -> str:
    if not findings:
        return "There are no custom resources."
    verdicts = Counter(
        "with no status to judge" if f.verdict == "none" else f.verdict for f in findings
    )
    text = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items())
    stuck, overdue = sum(f.stuck for f in findings), sum(f.overdue for f in findings)
    return f"{counted(len(findings), 'object')}: {text}. {stuck:,} stuck, {overdue:,} overdue."


def _print_unchecked(unchecked: Sequence["Unchecked"]) -> None:
    for one in unchecked:
        what = " in ".join(filter(None, (one.name, one.cluster)))
        warn(f"Could not check {what}: {one.error}" if what else f"Could not check: {one.error}")

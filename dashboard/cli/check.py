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
_WORDS = {"none": "with no status to judge"}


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
@click.option(
    "--at",
    metavar="TIME",
    help="Judge as of this time, such as 2026-03-01T08:00:00Z: for an old dump, when it was taken.",
)
@cluster_options
@config_option
def check(paths: tuple[str, ...], output: str, at: str | None) -> None:
    """Print verdicts for dumps or, with no PATH, for clusters.

    Exits with 1 if any object is a problem (degraded, stuck, overdue or unattended), else with 2
    if something could not be checked, else with 0. It needs no server or database.
    """
    from django.core.exceptions import ImproperlyConfigured

    from dashboard.cli.findings import Judged, Unchecked, findings_of, rules_from
    from dashboard.cli.inspection import Inspection
    from dashboard.settings import environment
    from dashboard.settings.config import load_config
    from resources.reading.verdicts import Verdict

    if paths and (flags := cluster_flags_given()):
        raise click.UsageError(
            f"{flags[0]} applies only to clusters, and a PATH is checked whole; leave one out."
        )
    if at is not None and not paths:
        raise click.UsageError("--at applies only to dumps: a cluster is read as it is now.")
    now = datetime.now(UTC) if at is None else _time(at)
    try:
        config = load_config(environment.text("CONFIG"))
        workloads = not environment.flag("NO_WORKLOADS")
        inspection = Inspection(
            rules_from(config), config.exclude, now, config.operators, workloads
        )
    except (ValueError, ImproperlyConfigured) as error:
        raise Failure(str(error), INCOMPLETE) from error
    results = list(inspection.of_files(paths) if paths else inspection.of_clusters())
    unchecked = [result for result in results if isinstance(result, Unchecked)]
    rank = {verdict: place for place, verdict in enumerate(Verdict)}
    findings = sorted(
        findings_of([result for result in results if isinstance(result, Judged)], now),
        key=lambda f: (
            not f.problem,
            rank[f.verdict],
            f.cluster or "",
            f.kind,
            f.namespace,
            f.name,
        ),
    )
    if output == "json":
        lists = {"items": list(map(asdict, findings)), "unchecked": list(map(asdict, unchecked))}
        click.echo(json.dumps(lists, indent=2))
    elif findings or not unchecked:
        _print_table(findings)
        click.echo(_summary(findings))
    _print_unchecked(unchecked)
    failed = any(finding.problem for finding in findings)
    raise SystemExit(FAILED if failed else INCOMPLETE if unchecked else 0)


def _time(text: str) -> datetime:
    from resources.reading.manifest import as_time

    if not (time := as_time(text.strip().upper())):
        message = f'"{text}" is no time; write one such as 2026-03-01T08:00:00Z.'
        raise click.BadParameter(message, param_hint="--at")
    return time


def _print_table(findings: Sequence["Finding"]) -> None:
    if not findings:
        return
    rows = [["CLUSTER", "KIND", "NAMESPACE", "NAME", "VERDICT", "REASON", "MESSAGE"]]
    for f in findings:
        failing = f.problem == "degraded" and f.verdict != "degraded"
        flags = (*["failing"] * failing, *["stuck"] * f.stuck, *["overdue"] * f.overdue)
        message = f"{f.message} No problem: {f.excuse}" if f.excuse else f.message
        if f.cause and f.cause not in message:
            message = f"{f.cause} {message}"
        verdict = ",".join([f.verdict, *flags, *["unattended"] * f.unattended])
        cells = (f.cluster or "", f.kind, f.namespace, f.name, verdict, f.reason, message)
        rows.append([plain(cell) or "-" for cell in cells])
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*rows, strict=True)]
    first = 0 if any(f.cluster for f in findings) else 1
    for row, fails in zip(rows, [False, *(f.problem for f in findings)], strict=True):
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if fails:
            padded[4] = click.style(padded[4], fg="red", bold=True)
        click.echo("  ".join(padded[first:]).rstrip())
    click.echo()


def _summary(findings: Sequence["Finding"]) -> str:
    if not findings:
        return "There are no custom resources."
    verdicts = Counter(
        "unattended" if f.unattended else _WORDS.get(f.verdict, f.verdict) for f in findings
    )
    text = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items())
    stuck, overdue = sum(f.stuck for f in findings), sum(f.overdue for f in findings)
    summary = f"{counted(len(findings), 'object')}: {text}. {stuck:,} stuck, {overdue:,} overdue."
    excused = sum(bool(f.excuse) for f in findings if f.verdict == "degraded")
    return f"{summary} Of the degraded, {excused:,} raise no problem." if excused else summary


def _print_unchecked(unchecked: Sequence["Unchecked"]) -> None:
    for one in unchecked:
        what = " in ".join(filter(None, (one.name, one.cluster)))
        warn(f"Could not check {what}: {one.error}" if what else f"Could not check: {one.error}")

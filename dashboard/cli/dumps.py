"""Reading dumps, as `import` and `check` both do it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dashboard.cli.meter import meter
from dashboard.cli.terminal import counted
from resources.reading.definition import is_excluded
from resources.sources.files import Dump, read_dumps

_NAMED_KINDS = 12
_NAMED_OBJECTS = 5


def read(paths: Sequence[str], exclude: Sequence[str]) -> tuple[Dump, list[str]]:
    """The dump without its excluded kinds, and a sentence for what was left out or renamed."""
    with meter() as tell:
        dump = read_dumps(paths, lambda file, n: tell(f"Reading {file}: {counted(n, 'object')}"))
    kept, excluded = [], Counter[str]()
    for kind in dump.kinds:
        if is_excluded(kind.definition.name, exclude):
            excluded[kind.definition.kind] += len(kind.objects)
        else:
            kept.append(kind)
    notes = []
    if dump.skipped_files:
        notes.append(f"Skipped {counted(dump.skipped_files, 'file')} with no manifests.")
    if skipped := +Counter(dump.skipped_objects):
        notes.append(f"Skipped {_by_kind(skipped, 'of other kinds than custom resources')}.")
    if excluded.total():
        notes.append(f"Skipped {_by_kind(+excluded, 'that --config excludes')}.")
    if dump.duplicates:
        notes.append(f"Skipped {counted(dump.duplicates, 'duplicate')}.")
    if dump.renamed:
        rest = ", and others" if len(dump.renamed) > _NAMED_OBJECTS else ""
        notes.append(
            f"Renamed {counted(len(dump.renamed), 'object')} whose name or namespace Kubernetes "
            f"does not allow, to: {', '.join(dump.renamed[:_NAMED_OBJECTS])}{rest}."
        )
    left_out = Counter(dump.skipped_objects) + excluded
    return replace(dump, kinds=tuple(kept), skipped_objects=left_out), notes


def _by_kind(counts: Counter[str], which: str) -> str:
    # People look here to see that their Secrets stayed out.
    kinds = sorted(counts, key=lambda kind: (kind != "Secret", -counts[kind], kind))
    named = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds[:_NAMED_KINDS])
    rest = ", and others" if len(kinds) > _NAMED_KINDS else ""
    return f"{counted(counts.total(), 'object')} {which}: {named}{rest}"

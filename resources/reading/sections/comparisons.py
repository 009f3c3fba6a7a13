"""A list in the spec against the same list in the status."""

from dataclasses import dataclass
from enum import StrEnum

from resources.reading.list_keys import key_fields, key_of
from resources.reading.manifest import Manifest, as_map, dig, maps_in
from resources.reading.profiles import Profile, Published
from resources.reading.yaml_text import display

Key = tuple[str, ...]


class State(StrEnum):
    PUBLISHED = "published"
    WITHDRAWN = "withdrawn"
    LEFTOVER = "leftover"
    UNPUBLISHED = "unpublished"


@dataclass(frozen=True)
class Value:
    text: str
    state: State


@dataclass(frozen=True)
class Pair:
    key: Key
    values: list[Value]


@dataclass(frozen=True)
class Comparison:
    field: str
    headings: tuple[str, ...]  # one for each part of a key, and then one for the values
    rows: list[Pair]
    published: bool


def wanted_against_published(manifest: Manifest, profile: Profile) -> list[Comparison]:
    spec, status = as_map(manifest.get("spec")), as_map(manifest.get("status"))
    lists = [profile.published] if profile.published else _by_shape(spec, status)
    comparisons = (_compare(spec, status, shape) for shape in lists)
    return [comparison for comparison in comparisons if comparison.rows]


def _by_shape(spec: Manifest, status: Manifest) -> list[Published]:
    shapes = []
    for field in spec:
        wanted, actual = maps_in(spec[field]), maps_in(dig(status, field))
        keys = key_fields(wanted, actual) if wanted and actual else ()
        for name, value in wanted[0].items() if keys else ():
            scalars = isinstance(value, list) and value and not maps_in(value)
            if scalars and isinstance(actual[0].get(name), list):
                shapes.append(Published(field, keys, name))
                break
    return shapes


def _compare(spec: Manifest, status: Manifest, shape: Published) -> Comparison:
    published = isinstance(status.get(shape.field), list)
    records = maps_in(status.get(shape.field))
    wanted, actual = _values(maps_in(spec.get(shape.field)), shape), _values(records, shape)
    _undo_provider_formats(wanted, actual, records, shape)
    missing = State.WITHDRAWN if published else State.UNPUBLISHED
    rows = []
    for key in wanted | actual:
        asked, held = wanted.get(key, {}), actual.get(key, {})
        values = [Value(text, State.PUBLISHED if text in held else missing) for text in asked]
        values += [Value(text, State.LEFTOVER) for text in held if text not in asked]
        rows.append(Pair(key, values))
    used = [i for i in range(len(shape.keys)) if not i or any(row.key[i] for row in rows)]
    return Comparison(
        field=shape.field,
        headings=(*(shape.keys[i] for i in used), shape.values),
        rows=[Pair(tuple(row.key[i] for i in used), row.values) for row in rows],
        published=published,
    )


def _values(records: list[Manifest], shape: Published) -> dict[Key, dict[str, None]]:
    """Each key's values, as a set that keeps its order."""
    found: dict[Key, dict[str, None]] = {}
    for record in records:
        values = record.get(shape.values)
        values = values if isinstance(values, list) else [values]
        texts = (display(value) for value in values if value is not None)
        found.setdefault(key_of(record, shape.keys), {}).update(dict.fromkeys(texts))
    return found


def _undo_provider_formats(
    wanted: dict[Key, dict[str, None]],
    actual: dict[Key, dict[str, None]],
    records: list[Manifest],
    shape: Published,
) -> None:
    """Files the values of records that a provider has rewritten under the keys of the spec."""
    rewritten: dict[tuple[str, str], Key] = {}
    for record in records:
        key = key_of(record, shape.keys)
        marks = [entry.get("name") for entry in maps_in(record.get("providerSpecific"))]
        # An alias changes a record's type, and a routing policy merges several records into one.
        if key not in wanted and ("alias" in marks or "routingpolicy" in marks):
            rewritten |= {(key[0], text): key for text in actual[key]}
    moved = set()
    for key in wanted.keys() - actual.keys():
        for text in wanted[key]:
            if source := rewritten.get((key[0], text)):
                actual.setdefault(key, {})[text] = None
                moved.add((source, text))
    for source, text in moved:
        del actual[source][text]
        if not actual[source]:
            del actual[source]

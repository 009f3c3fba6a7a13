"""Short ways to write objects for the verdict tests."""

import re

import yaml

_CONDITION = re.compile(r"([\w./]+)=(\w+)(?: (\w+))?(?:: (.*))?")


def condition(text, **more):
    """From "Ready=False Reason: message", where the last two are optional."""
    values = _CONDITION.fullmatch(text).groups()
    keys = ("type", "status", "reason", "message")
    return {key: value for key, value in zip(keys, values, strict=True) if value} | more


def expand(value):
    """Spells out each condition that is written short."""
    if isinstance(value, list):
        return [
            condition(item)
            if isinstance(item, str) and _CONDITION.fullmatch(item)
            else expand(item)
            for item in value
        ]
    if isinstance(value, dict):
        return {key: expand(item) for key, item in value.items()}
    return value


def thing(status=None, spec=None, **metadata):
    return {"metadata": metadata, "spec": spec or {}, "status": expand(status)}


def read_table(path):
    """The rows (verdict, name, value) of a file that maps verdicts to named values."""
    table = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    return [
        (verdict, name, expand(value))
        for verdict, rows in table.items()
        for name, value in rows.items()
    ]

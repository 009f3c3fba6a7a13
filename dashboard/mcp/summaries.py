"""The few fields of the API's objects that an assistant needs, under the API's own names."""

from collections.abc import Iterable, Iterator
from typing import Any

from dashboard.mcp.client import ApiClient
from dashboard.mcp.text import Json, Verbatim
from resources.reading.field_paths import step_path

_PLACE = ("cluster", "crd", "namespace", "name")
# What a controller and the API server write can be in the same revision as an edit.
_NO_EDIT = (".status", ".metadata.generation", ".metadata.uid", ".metadata.creationTimestamp")


def pick(source: Json, *names: str) -> Json:
    """Those of the fields that say something."""
    found = {name: source.get(name) for name in names}
    return {k: v for k, v in found.items() if v is not False and v not in (None, "", [], {})}


def first(name: str, items: Iterable[Any], most: int) -> Json:
    """A field with the first of the items, and another with how many are left out."""
    found = list(items)
    left_out = {f"{name}LeftOut": len(found) - most} if len(found) > most else {}
    return {name: found[:most]} | left_out if found else {}


def address(row: Json) -> tuple[str, ...]:
    return row["cluster"], row["crd"], row["namespace"] or "-", row["name"]


def object_link(api: ApiClient, row: Json, at: str = "") -> Verbatim:
    # The name of a deleted object may belong to another one now.
    uid = row["uid"] if row.get("deletedAt") else ""
    return api.link("objects", *address(row), query={"uid": uid, "at": at})


def row_summary(api: ApiClient, row: Json, at: str = "") -> Json:
    status = ("verdict", "reason", "message", "since", "deadline", "deletedAt")
    doubts = ("lastKnown", "unattended", "excuse")
    return pick(row, *_PLACE, *status, *doubts) | {"url": object_link(api, row, at)}


def step_summary(api: ApiClient, step: Json) -> Json:
    """Of an incident's root. A built-in or missing object has no page."""
    found = pick(step, "kind", *_PLACE, "missing", "reason", "message")
    return found | ({"url": object_link(api, step)} if step["crd"] and not step["missing"] else {})


def related_summary(api: ApiClient, related: Json) -> Json:
    found = pick(related, "relation", "kind", "name", "presence", "reason", "message")
    return found | (row_summary(api, related["row"]) if related["row"] else {})


def incident_summary(api: ApiClient, incident: Json) -> Json:
    claims = (pick(one, "name", "note", "until", "count") for one in incident["claims"])
    return {
        **pick(incident, "id", "title", "state", "problem", "openedAt", "closedAt", "count"),
        **pick(incident, "lastKnown"),
        **first("clusters", incident["clusters"], 10),
        "root": step_summary(api, incident["root"]),
        **first("claims", claims, 3),
        **({"edit": edit_summary(incident["edit"])} if incident.get("edit") else {}),
        "url": api.link("incidents", incident["id"]),
    }


def edit_summary(change: Json) -> Json:
    fields = (one for one in change["fields"] if not one["path"].startswith(_NO_EDIT))
    edited = {"object": pick(change["object"], "kind", *_PLACE)} if "object" in change else {}
    return edited | pick(change, "at", "change", "recreated") | _fields(fields, 10)


def change_summary(api: ApiClient, change: Json) -> Json:
    return {
        **pick(change, "at", *_PLACE, "change", "origin", "specChanged", "recreated"),
        **pick(change, "previousVerdict", "verdict", "reason"),
        **_fields(change["fields"], 3),
        "url": object_link(api, change, change["at"]),
    }


def operator_summary(operator: Json) -> Json:
    found = pick(operator, "state", "version", "since", "reason", "message")
    return found | first("workloads", operator["workloads"], 3)


def event_summary(event: Json) -> Json:
    return pick(event, "type", "reason", "message", "count", "lastAt")


def leaves(value: Any, path: str) -> Iterator[Json]:
    """A manifest can be of any width and depth, and a list of its fields can be cut short."""
    if value and isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, step_path(path, step))
    elif value is not None:
        yield {"path": path, "value": value}


def _fields(fields: Iterable[Json], most: int) -> Json:
    changes = (
        {name: one[name] for name in ("path", "old", "new")} | pick(one, "manager")
        for one in fields
    )
    return first("fields", changes, most)

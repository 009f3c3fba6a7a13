"""What a notice says, whatever type of route it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter

from dashboard.api.incidents import EditJson, edit_json, incidents_json
from dashboard.triage.incidents import TriageIncident
from resources.queries.incident_titles import amount
from resources.queries.incidents import Summary
from resources.queries.problems import Problems
from resources.reading.ages import age
from resources.reading.manifest import clean

MEMBERS = 20
_NAMED = 5
_LISTED = 10
_LONGEST_LINE = 1_000


class Event(StrEnum):
    OPENED = "opened"
    CHANGED = "changed"
    CLOSED = "closed"
    TEST = "test"


@dataclass(frozen=True)
class Message:
    """It is stored as JSON, so a new field needs a default."""

    event: Event
    subject: str  # the same from its opening to its end
    title: str
    url: str
    began_at: datetime
    lines: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)  # for Alertmanager
    fields: dict[str, Any] = field(default_factory=dict)  # for a webhook

    def ended(self, why: str, **fields: Any) -> "Message":
        """For one that can no longer be looked up."""
        if incident := self.fields.get("incident"):
            fields["incident"] = incident | {"state": "closed"}
        return replace(self, event=Event.CLOSED, lines=(why,), fields=self.fields | fields)

    def without_members(self) -> "Message":
        if not (incident := self.fields.get("incident")):
            return self
        short = incident | {"items": [], "edit": None}
        return replace(self, fields=self.fields | {"incident": short})

    def without_cluster_text(self) -> "Message":
        fields = self.without_members().fields
        if incident := fields.get("incident"):
            fields = fields | {"incident": incident | {"root": incident["root"] | {"message": ""}}}
        return replace(self, lines=(), fields=fields)


MESSAGE = TypeAdapter(Message)
MESSAGES = TypeAdapter(list[Message])


def about_incident(event: Event, problems: Problems, item: TriageIncident, base: str) -> Message:
    incident, edit = item.incident, edit_json(problems, item)
    root = incident.root
    shown = incidents_json(problems, [item])[0].model_dump(mode="json")
    return Message(
        event=event,
        subject=f"incident-{incident.id}",
        title=incident.title,
        url=f"{base}/incidents/{incident.id}",
        began_at=incident.opened_at,
        lines=tuple(map(_one_line, _lines(incident, edit))),
        labels={
            "alertname": "KindsightIncident",
            "incident": str(incident.id),
            "cluster": root.cluster,
            "namespace": root.namespace,
            "kind": root.kind,
            "name": root.name,
        },
        fields={"incident": shown | {"edit": edit and edit.model_dump(mode="json")}},
    )


def about_many(messages: Sequence[Message], base: str) -> Message:
    """All have one event. The first, which is the most urgent, stands in for them in a webhook."""
    first, count = messages[0], len(messages)
    lines = [f"Incident: {one.title}" for one in messages[:_LISTED]]
    listed = [
        {"id": one.fields["incident"]["id"], "title": one.title, "url": one.url} for one in messages
    ]
    return Message(
        event=first.event,
        subject=f"summary-{first.subject}",
        title=f"{count:,} incidents have {first.event}",
        url=f"{base}/triage{'?state=closed' if first.event is Event.CLOSED else ''}",
        began_at=min(one.began_at for one in messages),
        lines=(*lines, *([f"And {count - _LISTED:,} more."] if count > _LISTED else [])),
        fields=first.fields | {"summary": {"count": count, "incidents": listed}},
    )


def about_unread(
    event: Event, cluster: str, kinds: Sequence[str], error: str, since: datetime, base: str
) -> Message:
    """Without `kinds`, it is about all of the cluster."""
    what = f"{amount(len(kinds), 'kind')} in {cluster}" if kinds else f"The cluster {cluster}"
    lines = [f"Error: {error}", *([f"Kinds: {_some(kinds, len(kinds))}"] if kinds else [])]
    return Message(
        event=event,
        subject=f"unread-{cluster}",
        title=f"{what} cannot be read",
        url=f"{base}/?cluster={cluster}",
        began_at=since,
        lines=(*map(_one_line, lines), "No incident there is noticed meanwhile."),
        labels={"alertname": "KindsightCannotRead", "cluster": cluster},
        fields={
            "incident": None,
            "unchecked": {"cluster": cluster, "kinds": list(kinds) or ["*"], "error": error},
        },
    )


def a_test(route: str, now: datetime, base: str) -> Message:
    return Message(
        event=Event.TEST,
        subject="test",
        title="This is a test of Kindsight's notices",
        url=f"{base}/notices",
        began_at=now,
        lines=(f"The route {route} works. Nothing is wrong.",),
        labels={"alertname": "KindsightTest"},
        fields={"incident": None},
    )


def _lines(incident: Summary, edit: EditJson | None) -> Iterator[str]:
    root = incident.root
    if incident.recovered_at:
        yield f"It lasted {age((incident.recovered_at - incident.opened_at).total_seconds())}."
    yield f"Root: {root.kind} {root.full_name} in {root.cluster}"
    yield f"Error: {': '.join(filter(None, (root.reason, root.message)))}"
    others = [one.object for one in incident.members if one.object.place != root.place]
    if others:
        verb = "Blocks" if all(one.path for one in incident.members[1:]) else "Also affects"
        count = incident.count - (len(incident.members) - len(others))
        yield f"{verb}: {_some([f'{one.kind} {one.full_name}' for one in others], count)}"
    if edit:
        what = f"{edit.object.kind} {edit.object.name} was {edit.change}"
        yield f"Just before: {what} at {edit.at:%Y-%m-%d %H:%M:%S} UTC"
        for one in edit.fields[:_NAMED]:
            by = f", by {one.manager}" if one.manager else ""
            yield f"Edit: {one.path} from {one.old or 'nothing'} to {one.new or 'nothing'}{by}"


def _some(names: Sequence[str], count: int) -> str:
    more = count - len(shown := names[:_NAMED])
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")


def _one_line(text: str) -> str:
    """So that nothing from a cluster can pass for a line of ours."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return clean(line, _LONGEST_LINE)

"""All that an incident's page tells."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from dashboard.triage.incidents import TriageIncident, find_incident
from dashboard.triage.models import Action, Note, NotePlace
from resources.models import Incident
from resources.queries.incident_past import Edit, Moment, earlier_incidents, edit_before, moments
from resources.queries.incident_trees import TreeNode, tree_of
from resources.queries.incidents import Summary
from resources.queries.problems import Problems
from resources.queries.scope import Scope

FIRST_MEMBERS = 20
MAX_NOTES = 200

_DONE = {
    Action.TAKE: "took it",
    Action.SNOOZE: "snoozed it",
    Action.NOTE: "wrote a note",
    Action.WAKE: "woke it",
    Action.DROP: "released it",
}


@dataclass(frozen=True)
class Said:
    action: Action
    name: str
    text: str
    at: datetime
    until: datetime | None

    @property
    def done(self) -> str:
        return f"{self.name} {_DONE[self.action]}"


@dataclass(frozen=True)
class Earlier:
    incident: Summary
    note: Said | None  # the last that has words


@dataclass(frozen=True)
class Story:
    """Audit links hold it, so a new field needs a default."""

    item: TriageIncident
    tree: tuple[TreeNode, ...]
    edit: Edit | None
    earlier: list[Earlier]
    said: list[Said]
    moments: list[Moment]

    @property
    def notes(self) -> list[Said]:
        return [one for one in self.said if one.text]

    @property
    def timeline(self) -> list[Moment]:
        found = [*self.moments, *(Moment(one.at, f"{one.done}.") for one in self.said)]
        return sorted(found, key=lambda one: one.at)


def story_of(problems: Problems, pk: int) -> Story:
    item = find_incident(problems, pk, FIRST_MEMBERS)
    incident, earlier = item.incident, earlier_incidents(problems, item.incident)
    said = notes_on(problems.scope, [incident.id, *(one.id for one in earlier)])
    return Story(
        item=item,
        tree=tree_of(problems, incident),
        edit=edit_before(problems, incident),
        earlier=[
            Earlier(one, next((note for note in reversed(said[one.id]) if note.text), None))
            for one in earlier
        ],
        said=said[incident.id],
        moments=moments(problems, incident),
    )


def notes_on(scope: Scope, ids: Sequence[int]) -> dict[int, list[Said]]:
    """With those of the incidents that were merged into each. The oldest first."""
    seen = Exists(NotePlace.objects.filter(scope.rows(), note=OuterRef("pk")))
    within = Incident.objects.filter(Q(pk__in=ids) | Q(merged_into__in=ids)).values("id")
    notes = Note.objects.filter(seen, incident__in=within).order_by("-at", "-id")
    found: dict[int, list[Said]] = {pk: [] for pk in ids}
    columns = ("incident", "incident__merged_into", "action", "name", "text", "at", "until")
    for pk, merged_into, action, *fields in notes.values_list(*columns)[:MAX_NOTES]:
        found[merged_into or pk].insert(0, Said(Action(action), *fields))
    return found

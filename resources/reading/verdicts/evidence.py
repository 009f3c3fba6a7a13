"""Gathers what an object says of itself, and picks the piece that explains a verdict best."""

from resources.reading.conditions import Statement, as_generation, path_of, survey
from resources.reading.manifest import Manifest, as_map, as_text
from resources.reading.profiles import Profile
from resources.reading.verdicts.clues import Clue
from resources.reading.verdicts.fields import read_fields, read_labels
from resources.reading.verdicts.judgement import Judgement, Verdict
from resources.reading.verdicts.weighing import weigh
from resources.reading.vocabulary import Role, Signal


class Evidence:
    def __init__(self, manifest: Manifest, profile: Profile) -> None:
        self.manifest = manifest
        self.profile = profile
        self.metadata = as_map(manifest.get("metadata"))
        status = manifest.get("status")
        self.generation = as_generation(self.metadata.get("generation"))
        self.observed = as_generation(as_map(status).get("observedGeneration"))
        self.statements, self.maps = survey(manifest, profile)
        # A status that is one word is its own phase.
        maps = self.maps
        if isinstance(status, str):
            maps = [((), {"status": status})]
        self.own = [found for found in self.statements if not found.nested]
        clues = read_fields(manifest, maps, profile) + read_labels(self.metadata)
        self.heard = weigh(as_map(status), self.statements, clues, profile)

    def behind(self) -> Judgement | None:
        """The status as a whole describes an older generation."""
        if self.generation is None or "status.observedGeneration" in self.profile.ignore:
            return None
        dated = [found for found in self.own or self.statements if found.generation is not None]
        if any(found.generation == self.generation for found in dated):
            return None
        if self.observed is not None and self.observed < self.generation:
            return self._lag(self.observed, ".status.observedGeneration")
        late = next((found for found in dated if found.outdated), None)
        return self._lag(late.generation, late.field) if late else None

    def part_behind(self) -> Judgement | None:
        """A condition that matters describes an older generation, while others are current."""
        # A nested condition may be a copy from another object, which counts its own generations.
        shared = self.profile.remote_record or not self.own
        late = [
            found
            for found in (self.statements if shared else self.own)
            if found.outdated and (found.role is Role.SUMMARY or not self.own)
        ]
        if not late:
            return None
        # A controller that has updated one entry and left another has no more use for that one.
        writers = {trail: as_text(holder.get("controllerName")) for trail, holder in self.maps}
        current = (found for found in self.statements if found.generation == self.generation)
        caught_up = {writers.get(found.trail[:-1]) for found in current} - {"", None}
        waiting = (found for found in late if writers.get(found.trail[:-1]) not in caught_up)
        return next((self._lag(found.generation, found.field) for found in waiting), None)

    def _lag(self, observed: int | None, field: str) -> Judgement:
        message = f"The status describes generation {observed}; the spec is at {self.generation}."
        # Some controllers move observedGeneration only when they succeed.
        if complaint := self.best(Signal.FAILED, Verdict.DEGRADED):
            message = f"{message} {complaint.message}"
        return Judgement(Verdict.PROGRESSING, "GenerationNotObserved", message, field)

    def untroubled(self) -> Judgement | None:
        """Green for want of bad news, from a controller that has looked at the whole object."""
        looked = self.observed is not None and self.observed == self.generation
        for found in self.heard.get(Signal.CALM, ()):
            if isinstance(found, Statement) and (looked or found.type == "Degraded"):
                return self._cite(found, Verdict.HEALTHY)
        return None

    def best(self, signal: Signal, verdict: Verdict) -> Judgement | None:
        if signal not in self.heard:
            return None
        found = min(self.heard[signal], key=_vagueness)
        if isinstance(found, Clue):
            return Judgement(verdict, found.reason, found.told or found.fact, path_of(found.trail))
        return self._cite(found, verdict)

    def condition(self, name: str, verdict: Verdict) -> Judgement | None:
        found = next((found for found in self.statements if name and found.type == name), None)
        return self._cite(found, verdict) if found else None

    def _cite(self, found: Statement, verdict: Verdict) -> Judgement:
        name = found.type or "Condition"
        reason = found.reason or (f"Not{name}" if found.status == "False" else name)
        # "Ready is True" alone would contradict a verdict that rests on the reason.
        telling = found.reason and found.status == "True" and verdict is Verdict.DEGRADED
        because = f", with the reason {found.reason}" if telling else ""
        message = found.message or f"{name} is {found.status or 'reported'}{because}."
        since = found.changed_at if self._dates(found, verdict) else None
        return Judgement(verdict, reason, message, found.field, since)

    def _dates(self, found: Statement, verdict: Verdict) -> bool:
        """Whether the condition's last transition is when the verdict began."""
        observed = self.observed if found.generation is None else found.generation
        if self.generation is None or observed is not None:
            return self.generation is None or observed == self.generation
        # Nothing tells which edit the controller is working on, and a fresh one is not stuck.
        return self.generation == 1 or verdict not in (Verdict.PROGRESSING, Verdict.UNKNOWN)


def _vagueness(found: Statement | Clue) -> tuple[bool, int]:
    """The controller's own words explain best, and of those the summary's."""
    if isinstance(found, Clue):
        return (not found.told, 3 + 4 * found.reach)
    rank = 0 if found.type == "Ready" else 1 if found.role is Role.SUMMARY else 2
    return (not found.message and found.signal is not Signal.GOOD, rank + 4 * found.nested)

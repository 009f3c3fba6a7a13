"""One object, with all the evidence that the rules may ask for."""

from functools import lru_cache

from resources.reading.definition import Definition
from resources.reading.field_paths import Trail
from resources.reading.manifest import Manifest, as_map
from resources.reading.profiles import Profile
from resources.reading.verdicts.checks import first_rule
from resources.reading.verdicts.classify.crd_hints import hints_of
from resources.reading.verdicts.classify.fields import classify_fields, classify_labels
from resources.reading.verdicts.classify.polarity import classify_condition
from resources.reading.verdicts.classify.words import Role, Signal
from resources.reading.verdicts.discounts import weigh
from resources.reading.verdicts.evidence import Evidence, Reach
from resources.reading.verdicts.extract import as_generation, extract


class Case:
    def __init__(self, manifest: Manifest, definition: Definition | None, profile: Profile) -> None:
        self.manifest, self.profile, self.hints = manifest, profile, hints_of(definition)
        self.metadata = as_map(manifest.get("metadata"))
        self.status = as_map(manifest.get("status"))
        self.rule = first_rule(profile, manifest)
        self.generation = self.observed = None
        if self.hints.counts_generations and self.reads(("status", "observedGeneration")):
            self.generation = as_generation(self.metadata.get("generation"))
            self.observed = as_generation(self.status.get("observedGeneration")) or None

        conditions, self.maps = extract(manifest.get("status"))
        self.conditions = [classify_condition(one, self.generation, profile) for one in conditions]
        self.outdated = [one for one in self.conditions if one.outdated and self.reads(one.trail)]
        found = [o for o in self.conditions if o.signal is not Signal.SILENT and not o.outdated]
        found += classify_fields(manifest, self.maps, profile, self.hints.phases)
        if labels := as_map(self.metadata.get("labels")):
            found += classify_labels(labels)
        if profile.ignore:
            found = [one for one in found if self.reads(one.trail)]
        self.evidence = weigh(found)
        self.signals = frozenset([one.signal for one in self.evidence])

    def saying(self, *signals: Signal) -> list[Evidence]:
        return [one for one in self.evidence if one.signal in signals]

    def has_summary(self) -> bool:
        return any(one.role is Role.SUMMARY and one.reach is Reach.WHOLE for one in self.conditions)

    def reads(self, trail: Trail) -> bool:
        """Whether the profile lets the generic rules read a field."""
        return not (self.profile.ignore and _is_under(trail, self.profile.ignore))


@lru_cache(maxsize=4096)
def _is_under(trail: Trail, starts: tuple[str, ...]) -> bool:
    path = "".join(f"{step}." for step in trail if isinstance(step, str))
    return any(path.startswith(f"{start}.") for start in starts)

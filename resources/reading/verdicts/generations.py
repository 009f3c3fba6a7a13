"""The rules for a status that describes an older generation of the spec."""

from resources.reading.manifest import as_text
from resources.reading.verdicts import explain
from resources.reading.verdicts.case import Case
from resources.reading.verdicts.classify.words import FAULTS, Role
from resources.reading.verdicts.decisions import Decision
from resources.reading.verdicts.evidence import Reach
from resources.reading.verdicts.judgement import Verdict


def older_generation(case: Case) -> Decision | None:
    """The status as a whole describes an older generation."""
    behind = case.observed and case.generation and case.observed < case.generation
    if not (behind or case.outdated):
        return None
    own = [one for one in case.conditions if one.reach is Reach.WHOLE] or case.conditions
    if any(one.condition and one.condition.generation == case.generation for one in own):
        return None
    if behind:
        return _lag(case, case.observed, ".status.observedGeneration")
    late = (one.condition for one in own if one.outdated and case.reads(one.trail))
    return next((_lag(case, one.generation, one.path) for one in late if one), None)


def older_summary(case: Case) -> Decision | None:
    """A condition that matters describes an older generation, while others are current."""
    if not (late := case.outdated):
        return None
    # A nested condition may be a copy from another object, which counts its own generations.
    if any(one.reach is Reach.WHOLE for one in case.conditions):
        nested_too = bool(case.profile.remote_record)
        late = [
            o for o in late if o.role is Role.SUMMARY and (nested_too or o.reach is Reach.WHOLE)
        ]
    # A controller that has updated one entry and left another has no more use for that one.
    writers = {trail: as_text(holder.get("controllerName")) for trail, holder in case.maps}
    current = (
        o for o in case.conditions if o.condition and o.condition.generation == case.generation
    )
    caught_up = {writers.get(one.trail[:-1]) for one in current} - {"", None}
    waiting = (one.condition for one in late if writers.get(one.trail[:-1]) not in caught_up)
    return next((_lag(case, one.generation, one.path) for one in waiting if one), None)


def _lag(case: Case, observed: int | None, field: str) -> Decision:
    message = f"The status describes generation {observed}; the spec is at {case.generation}."
    # Some controllers move observedGeneration only when they succeed.
    if faults := case.saying(*FAULTS):
        message += f" {explain.message_of(explain.clearest(faults), case.manifest, case.profile)}"
    return Decision(Verdict.PROGRESSING, "GenerationNotObserved", message, field)

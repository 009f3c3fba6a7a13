"""The conditions of an object, as its page and the API show them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from resources.reading.field_paths import path_of
from resources.reading.manifest import Manifest, dig
from resources.reading.profiles import Profile
from resources.reading.verdicts.classify.polarity import classify_condition
from resources.reading.verdicts.classify.words import Role, Signal
from resources.reading.verdicts.evidence import Evidence
from resources.reading.verdicts.extract import as_generation, extract


class Tone(StrEnum):
    GOOD = "good"
    BAD = "bad"
    BUSY = "busy"
    NEUTRAL = "neutral"


@dataclass(frozen=True)
class Condition:
    type: str
    status: str
    reason: str
    message: str
    changed_at: datetime | None
    path: str
    tone: Tone
    outdated: bool
    fields: Manifest


_TONES = {
    **dict.fromkeys((Signal.FAILED, Signal.MISSING, Signal.UNMET), Tone.BAD),
    **dict.fromkeys((Signal.BUSY, Signal.SHORT, Signal.ENDING), Tone.BUSY),
    **dict.fromkeys((Signal.GOOD, Signal.CALM, Signal.BEGUN), Tone.GOOD),
}


def find_conditions(manifest: Manifest, profile: Profile) -> list[Condition]:
    """Every condition in the status, the outermost first."""
    generation = as_generation(dig(manifest, "metadata", "generation"))
    found = []
    for one in extract(manifest.get("status"))[0]:
        evidence = classify_condition(one, generation, profile)
        told = (one.type, one.status, one.reason, one.message, one.changed_at, path_of(one.trail))
        found.append(Condition(*told, _tone(evidence), evidence.outdated, one.fields))
    return found


def _tone(evidence: Evidence) -> Tone:
    # That a condition of unknown meaning is False is no cause for alarm.
    if evidence.role is Role.OTHER and evidence.signal is Signal.UNMET:
        return Tone.NEUTRAL
    return _TONES.get(evidence.signal, Tone.NEUTRAL)

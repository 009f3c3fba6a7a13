"""The few fields that a profile puts at the top of an object's page."""

from resources.reading.field_paths import items_at
from resources.reading.manifest import Manifest
from resources.reading.profiles import Profile
from resources.reading.yaml_text import display


def facts(manifest: Manifest, profile: Profile) -> list[tuple[str, str]]:
    found = [(label, text_at(manifest, path)) for label, path in profile.facts.items()]
    return [(label, text) for label, text in found if text]


def text_at(manifest: Manifest, dotted: str) -> str:
    values = items_at(manifest, dotted)
    return ", ".join(display(value) for value in values if value not in (None, "", {}, []))

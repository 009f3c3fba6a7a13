"""What an object's shape cannot tell, as data: one YAML file for each operator."""

from resources.reading.profiles.loader import ProfileError, Profiles, load_profiles
from resources.reading.profiles.schema import ProbeFields, Profile, Published, ReferenceRule, Rule

__all__ = [
    "ProbeFields",
    "Profile",
    "ProfileError",
    "Profiles",
    "Published",
    "ReferenceRule",
    "Rule",
    "load_profiles",
]

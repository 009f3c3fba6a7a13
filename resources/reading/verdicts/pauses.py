"""The switches by which people pause an object."""

from resources.reading.conditions import path_of
from resources.reading.manifest import Manifest, as_map, dig
from resources.reading.profiles import Profile
from resources.reading.verdicts.judgement import Judgement, Verdict

_SWITCHES = frozenset({"paused", "pause", "suspend", "suspended", "hibernate", "stopped"})
_ANNOTATIONS = ("/paused", "/pause", "/pause-reconciliation", "/suspend", "/hibernation")


def pause_switch(manifest: Manifest, profile: Profile) -> Judgement | None:
    spec = as_map(manifest.get("spec"))
    for key in sorted(spec.keys() & _SWITCHES):
        if spec[key] is True and f"spec.{key}" not in profile.ignore:
            return Judgement(Verdict.SUSPENDED, "Paused", f"spec.{key} is true.", f".spec.{key}")
    for key, value in as_map(dig(manifest, "metadata", "annotations")).items():
        if str(key).endswith(_ANNOTATIONS) and str(value).lower() in ("true", "on", ""):
            path = path_of(("metadata", "annotations", key))
            return Judgement(Verdict.SUSPENDED, "Paused", f"The annotation {key} pauses it.", path)
    return None

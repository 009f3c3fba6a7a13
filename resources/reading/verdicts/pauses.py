"""The switches by which people pause an object."""

from resources.reading.conditions import path_of
from resources.reading.manifest import Manifest, as_map, dig
from resources.reading.profiles import Profile
from resources.reading.verdicts.judgement import Judgement, Verdict

_SWITCHES = frozenset({"paused", "pause", "suspend", "suspended", "hibernate", "stopped"})
_POLICIES = ("runPolicy", "strategy", "updateStrategy")
_SPEC_KEYS = _SWITCHES.union(_POLICIES)
_ANNOTATIONS = ("/paused", "/pause", "/pause-reconciliation", "/suspend", "/hibernation")


def pause_switch(manifest: Manifest, profile: Profile) -> Judgement | None:
    spec = as_map(manifest.get("spec"))
    for path in () if _SPEC_KEYS.isdisjoint(spec) else _switched_on(spec):
        if path not in profile.ignore:
            return Judgement(Verdict.SUSPENDED, "Paused", f"{path} is true.", f".{path}")
    for key, value in as_map(dig(manifest, "metadata", "annotations")).items():
        if str(key).endswith(_ANNOTATIONS) and str(value).lower() in ("true", "on", ""):
            path = path_of(("metadata", "annotations", key))
            return Judgement(Verdict.SUSPENDED, "Paused", f"The annotation {key} pauses it.", path)
    return None


def _switched_on(spec: Manifest) -> list[str]:
    holders = {"spec": spec} | {f"spec.{key}": as_map(spec.get(key)) for key in _POLICIES}
    return [
        f"{start}.{key}"
        for start, holder in holders.items()
        for key in sorted(_SWITCHES)
        if holder.get(key) is True
    ]

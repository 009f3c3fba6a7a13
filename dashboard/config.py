"""Reads the file of --config into frozen rules."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from resources.reading.profiles import Profiles, load_profiles
from resources.reading.redaction import RedactionRules, parse_redaction

KEYS = ("exclude", "grants", "links", "profiles", "redaction")


@dataclass(frozen=True)
class Config:
    profiles: Profiles
    redaction: RedactionRules
    exclude: tuple[str, ...]  # patterns of CRD names, such as *.cilium.io


def load_config(path: str) -> Config:
    """Raises ValueError, with the file and the key."""
    data = _read(path) if path else {}
    exclude = data.get("exclude") or []
    if not isinstance(exclude, list) or not all(isinstance(item, str) for item in exclude):
        raise ValueError(f"{path}: exclude must be a list of CRD names, such as '*.cilium.io'.")
    return Config(
        profiles=load_profiles(data.get("profiles") or (), path),
        redaction=parse_redaction(data.get("redaction") or {}, path),
        exclude=tuple(exclude),
    )


def _read(path: str) -> dict[str, Any]:
    try:
        data = yaml.safe_load(Path(path).read_bytes()) or {}
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check --config.") from error
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(data, dict):
        raise ValueError(f"{path} must be a map with some of the keys {', '.join(KEYS)}.")
    for key in data:
        if key not in KEYS:
            raise ValueError(f"{path}: unknown key {key!r}. Use {', '.join(KEYS)}.")
    return data

"""How long the history of some kinds is kept."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class KeepRule:
    """None stands for the installation's setting."""

    kinds: tuple[str, ...]  # patterns of CRD names
    milestones: timedelta | None
    minor: timedelta | None
    minor_count: int | None

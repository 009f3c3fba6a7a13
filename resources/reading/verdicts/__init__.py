"""Says whether an object works, and why. docs/verdicts.md gives the rules."""

from resources.reading.verdicts.judgement import WAITING, Judgement, Verdict
from resources.reading.verdicts.order import judge

__all__ = ["WAITING", "Judgement", "Verdict", "judge"]

"""Says whether an object works, and why. docs/verdicts.md gives the rules.

extract    finds the conditions and other fields of a status
classify   gives each its signal by polarity and the lexicon
discounts  sets aside the evidence that other evidence outweighs
rules      tries named rules in order, and explain.py words the result
"""

from resources.reading.verdicts.judgement import WAITING, Judgement, Verdict
from resources.reading.verdicts.rules import judge

__all__ = ["WAITING", "Judgement", "Verdict", "judge"]

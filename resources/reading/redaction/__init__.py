"""Masks secrets before anything is stored. docs/redaction.md states the rules."""

from resources.reading.redaction.redactor import Redactor
from resources.reading.redaction.rules import PathRule, RedactionRules, parse_redaction

__all__ = ["PathRule", "RedactionRules", "Redactor", "parse_redaction"]

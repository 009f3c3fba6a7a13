"""Masks secrets before anything is stored. docs/redaction.md states the rules."""

from resources.reading.redaction.redactor import Redactor, masks_in
from resources.reading.redaction.rules import PathRule, RedactionRules, parse_redaction
from resources.reading.redaction.traces import kept_traces

__all__ = ["PathRule", "RedactionRules", "Redactor", "kept_traces", "masks_in", "parse_redaction"]

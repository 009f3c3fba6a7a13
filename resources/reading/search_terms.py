"""What a person searches for, and how closely a text matches it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from resources.reading.manifest import without_nul

# The letters and digits of scripts that put spaces between words, as ranges of a character class.
LETTERS = "0-9a-z\u00c0-\u1fff"
# Phones and word processors turn straight quotes into curved ones.
_QUOTES = ('"\u201c\u201d\u201e', "'\u2018\u2019")


class Closeness(IntEnum):
    VALUE = 0
    WORD = 1
    PART = 2


@dataclass(frozen=True)
class Term:
    text: str  # in lower case
    whole: bool = False  # A part of a word does not match.

    @classmethod
    def parse(cls, typed: str) -> "Term":
        text = without_nul(typed.lower())
        inner = text[1:-1].strip()
        if inner and any(text[0] in quotes and text[-1] in quotes for quotes in _QUOTES):
            return cls(inner, whole=True)
        return cls(text)

    @cached_property
    def before(self) -> str:
        """What precedes it as a whole word, in the syntax of regular expressions and of GLOB."""
        return f"[^{LETTERS}{self._joiners}]" if re.match(f"[{LETTERS}]", self.text) else ""

    @cached_property
    def after(self) -> tuple[str, ...]:
        """What may follow it as a whole word. A dot that ends a sentence joins nothing."""
        if not re.match(f"[{LETTERS}]", self.text[-1:]):
            return ("",)
        ending = [f"[{self._joiners}][^{LETTERS}]"] if self._joiners else []
        return (f"[^{LETTERS}{self._joiners}]", *ending)

    def find_in(self, value: str) -> tuple[Closeness, int] | None:
        """How closely a value in lower case matches, and where."""
        if self.text not in value:
            return None
        framed = f"\n{value}\n"
        if (start := framed.find(f"\n{self.text}\n")) >= 0:
            return Closeness.VALUE, start
        # These two patterns suit many terms. To compile one for each would take longer than a page.
        before, after = re.compile(self.before), re.compile("|".join(self.after))
        while (start := framed.find(self.text, max(start + 1, 1))) > 0:
            if before.match(framed, start - 1) and after.match(framed, start + len(self.text)):
                return Closeness.WORD, start - 1
        return None if self.whole else (Closeness.PART, value.find(self.text))

    @property
    def _joiners(self) -> str:
        """The marks that carry a word on, so that web-1 is no word of web-1-canary, but web is."""
        marks = set(self.text)
        if self.text.isdigit():
            marks.add(".")
        # A hyphen is part of a host's name, but it ends an address, as in 10.0.0.1-10.0.0.9.
        if "." in marks and any(mark.isalpha() for mark in marks):
            marks.add("-")
        # Only at the end of a character class does a hyphen stand for itself.
        return "".join(mark for mark in "._:-" if mark in marks)

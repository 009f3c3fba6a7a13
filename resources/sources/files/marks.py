"""Lets a redactor's marks, such as ***HIDDEN***, stand unquoted where they replace a value."""

import re
import secrets

# To YAML, the first would be an alias with no name, and the second a list.
_MARK = re.compile(r"\*\*+|\[(?:REDACTED|MASKED)\]")
# While YAML is parsed, each mark is a plain word that no file can hold.
_PREFIX = f"m{secrets.token_hex(6)}"
_WORD = re.compile(rf"{_PREFIX}([0-9a-f]+)x")
_JSON_MARK = re.compile(rf'"(?:[^"\\\n]|\\.)*+"?|((?:{_MARK.pattern})[^\s,"\]}}]*)')


def hide_marks(text: str) -> str:
    return _MARK.sub(lambda mark: f"{_PREFIX}{mark[0].encode().hex()}x", text)


def with_marks(scalar: str) -> str:
    """Undoes `hide_marks`."""
    if _PREFIX not in scalar:
        return scalar
    return _WORD.sub(lambda word: bytes.fromhex(word[1]).decode(), scalar)


def quote_marks(json_text: str) -> str:
    if not _MARK.search(json_text):
        return json_text
    return _JSON_MARK.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], json_text)

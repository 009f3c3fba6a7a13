"""Finds the secrets within maps and lists. What holds none is returned as it is, not copied."""

from typing import Any

import orjson

from resources.reading.manifest import MAX_DEPTH, Manifest, too_deep
from resources.reading.redaction.forms import AWS_KEY_ID, is_flag
from resources.reading.redaction.masks import Masker, could_name_a_secret
from resources.reading.redaction.names import SECRET_ROLES, Role, role_of
from resources.reading.redaction.texts import is_inert, scrub
from resources.reading.redaction.urls import scrub_urls

_PLAIN = Role.PLAIN
_LABELS = ("name", "key", "header", "headerName", "parameterName", "ParameterKey", "Name", "Key")
_VALUES = frozenset(
    {"value", "values", "Value", "val", "headerValue", "parameterValue", "ParameterValue"}
    | {"stringValue", "string", "default"}
)
_LABEL_ROLES = (*SECRET_ROLES, Role.WEBHOOK, Role.IDENTIFIER)
_CONTENTS = _VALUES | {"data", "plain", "plaintext", "plainText", "inline", "raw", "literal"}
# What these hold depends on the fields beside them, so they are never remembered as plain.
_DEPENDENT = _CONTENTS | {"items"}
_SECRET_TYPES = ("kubernetes.io/", "bootstrap.kubernetes.io/", "helm.sh/release")
# Under `passwords`, any key but these is taken for the name of a user.
_DESCRIPTIVE = ("name", "key", "namespace", "kind", "type", "path", "id", "from", "description")


class Walker:
    def __init__(self, mask: Masker) -> None:
        self._mask = mask
        # The objects of a kind repeat their keys and most of their strings.
        self._plain_keys: set[str] = set()
        self._clean_texts: set[str] = set()

    def value(self, value: Any, role: Role = _PLAIN, depth: int = 0) -> Any:
        if isinstance(value, str):
            return self._string(value, role, depth)
        if isinstance(value, dict):
            return value if role is Role.SCHEMA else self._map(value, role, depth + 1)
        if isinstance(value, list):
            return self._list(value, role, depth + 1)
        if role in (Role.PASSWORD, Role.TOKEN, Role.SECRET_DATA) and type(value) in (int, float):
            return self._mask(str(value))
        return value

    def _string(self, text: str, role: Role, depth: int) -> str:
        if role is not _PLAIN:
            if role is Role.SECRET_OR_NAME:
                if not could_name_a_secret(text) and not (text.isalpha() and len(text) < 16):
                    return self._mask(text)
            elif role in SECRET_ROLES or role is Role.SECRET_DATA:
                return self._mask(text)
            elif role is Role.IDENTIFIER and AWS_KEY_ID.fullmatch(text):
                return text
            elif role is Role.WEBHOOK:
                text = scrub_urls(text, self._mask, webhook=True)
        if text[:1] in ("{", "[") and (embedded := self._json(text, depth)) is not None:
            return embedded
        scrubbed = text if is_inert(text) else scrub(text, self._mask)
        if scrubbed == text:
            _remember(self._clean_texts, text)
        return scrubbed

    def _json(self, text: str, depth: int) -> str | None:
        try:
            parsed = orjson.loads(text)
        except orjson.JSONDecodeError:
            return None
        # The limit on a manifest's depth does not reach into its strings.
        if depth > MAX_DEPTH // 2 or too_deep(parsed, MAX_DEPTH // 2):
            return None
        redacted = self.value(parsed, _PLAIN, depth + 1)
        # Of a repeated key the parser keeps the last value, and a lost colon shows that it did.
        if redacted is parsed and orjson.dumps(parsed).count(b":") == text.count(":"):
            return text
        return orjson.dumps(redacted, option=orjson.OPT_INDENT_2 if "\n" in text else 0).decode()

    def _map(self, fields: Manifest, outer: Role, depth: int) -> Manifest:
        result = fields
        plain_keys, clean_texts = self._plain_keys, self._clean_texts
        for key, value in fields.items():
            if outer is _PLAIN and key in plain_keys:
                role = _PLAIN
                kind = type(value)
                if kind is int or (kind is str and value in clean_texts):
                    continue
            else:
                role = role_of(key)
                if role is _PLAIN and key not in _DEPENDENT:
                    _remember(plain_keys, key)
                role = _role_within(fields, key, role, outer)
                if role is Role.COPY:
                    result = dict(fields) if result is fields else result
                    del result[key]
                    continue
            redacted = self.value(value, role, depth)
            if redacted is not value and (type(value) is not str or redacted != value):
                result = dict(fields) if result is fields else result
                result[key] = redacted
        return result

    def _list(self, items: list[Any], outer: Role, depth: int) -> list[Any]:
        result = items
        flag = _PLAIN
        for index, item in enumerate(items):
            role = outer
            hyphened = type(item) is str and item[:1] == "-"
            if flag is not _PLAIN:
                if flag in SECRET_ROLES and not (hyphened and is_flag(item)):
                    role = flag
                flag = _PLAIN
            if hyphened and "=" not in item and " " not in item:
                flag = role_of(item)
            redacted = self.value(item, role, depth)
            if redacted is not item and (type(item) is not str or redacted != item):
                result = list(items) if result is items else result
                result[index] = redacted
        return result


def _remember(seen: set[str], text: str) -> None:
    if len(text) <= 200:
        if len(seen) >= 20_000:
            seen.clear()
        seen.add(text)


def _role_within(fields: Manifest, key: str, role: Role, outer: Role) -> Role:
    """The role of a key, given the fields beside it and the role of the map that holds it."""
    if outer is Role.SECRET_DATA:
        return outer
    if key == "data" and (outer is Role.LISTED_SECRET or _is_secret(fields)):
        return Role.SECRET_DATA
    if key == "items" and fields.get("kind") == "SecretList":
        return Role.LISTED_SECRET
    if key in _VALUES:
        for label in _LABELS:
            name = fields.get(label)
            if isinstance(name, str) and (named := role_of(name)) in _LABEL_ROLES:
                return named
    if outer in SECRET_ROLES and key in _CONTENTS:
        return Role.SECRET_DATA
    if outer is Role.SEVERAL and role is _PLAIN and not key.lower().endswith(_DESCRIPTIVE):
        return outer if isinstance(fields[key], str) else role
    if outer is Role.WEBHOOK and role is _PLAIN:
        return outer
    if key == "secretKey" and (
        outer is Role.REFERENCE or "remoteRef" in fields or "secretName" in fields
    ):
        return _PLAIN
    if key == "secret" and ("clientId" in fields or "clientID" in fields):
        return Role.TOKEN
    if outer is Role.REFERENCE and role is Role.TOKEN and key.endswith("Key"):
        return Role.SECRET_OR_NAME
    return role


def _is_secret(fields: Manifest) -> bool:
    kind = fields.get("kind")
    type_ = str(fields.get("type")) if kind is None else ""
    return kind == "Secret" or type_ == "Opaque" or type_.startswith(_SECRET_TYPES)

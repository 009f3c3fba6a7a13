"""The mask, and the values that need none."""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

MASK = re.compile(r"\[redacted:[0-9a-f]{8}\]")
MASK_LENGTH = len("[redacted:1a2b3c4d]")

Span = tuple[int, int]

_SETTINGS = frozenset(
    {"", "true", "false", "yes", "no", "on", "off", "null", "nil", "<nil>", "none", "~", "auto"}
    | {"required", "optional", "enabled", "disabled", "{}", "[]", "<redacted>", "[redacted]"}
)
_PLACEHOLDER = re.compile(
    r"""\[redacted:[0-9a-f]{8}\]
    | \*++
    | \$?\{\{[^{}]*+\}\}            # Go templates
    | \$\{[\w./:]++\} | \$\(\w++\) | \$[A-Z_]++ | \$__(?:env|file)\{[^{}]*+\}
    | (?:vault:|ref\+\w++://|op://|arn:aws[\w-]*+:|<path:|os\.environ/)\S++
    | projects/[\w-]++/(?:secrets|locations)/\S++ | alias/[\w/-]++
    | /(?:etc|var|run|mnt|vault|secrets)/[\w./-]++
    """,
    re.VERBOSE,
)
_OBJECT_NAME = re.compile(r"(?:[a-z0-9-]{1,63}+/)?[a-z0-9][a-z0-9.-]{0,252}+")
_LONG_RUN = re.compile(r"[A-Za-z0-9_]{16,}+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Masker:
    """Serves one object or text, and notes the values that it hides there, with their masks."""

    key: bytes = field(repr=False)
    hidden: dict[str, str] = field(default_factory=dict, repr=False)

    def of(self, value: str) -> str:
        digest = hmac.digest(self.key, value.encode(errors="surrogatepass"), "sha256")
        return f"[redacted:{digest[:4].hex()}]"

    def always(self, value: str) -> str:
        if MASK.fullmatch(value):
            return value
        masked = self.hidden[value] = self.of(value)
        return masked

    def __call__(self, value: str) -> str:
        return value if is_harmless(value) else self.always(value)

    def within(self, text: str, spans: Iterable[Span]) -> str:
        """`spans` come in order. One that begins inside the one before it is passed over."""
        pieces, done = [], 0
        for start, end in spans:
            if start >= done:
                pieces += [text[done:start], self(text[start:end])]
                done = end
        return "".join((*pieces, text[done:]))


def is_harmless(value: str) -> bool:
    """A setting, a mask, or a pointer to a secret that is kept elsewhere."""
    value = value.strip()
    return value.lower() in _SETTINGS or bool(_PLACEHOLDER.fullmatch(value))


def looks_generated(value: str) -> bool:
    return any(not run.isalpha() or not run.islower() for run in _LONG_RUN.findall(value))


def could_name_a_secret(value: str) -> bool:
    return bool(_OBJECT_NAME.fullmatch(value)) and not (
        # Operators put uids into the names of Secrets, but seldom make up a whole name of one.
        looks_generated(value) and _LONG_RUN.fullmatch(value)
    )

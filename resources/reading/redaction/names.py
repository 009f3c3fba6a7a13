"""What the name of a field, variable, header or flag says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache


class Role(Enum):
    PLAIN = auto()
    PASSWORD = auto()  # may be any word
    TOKEN = auto()  # secret, and never a plain word
    SEVERAL = auto()  # secrets, or a count of them
    SECRET_OR_NAME = auto()  # `tlsSecret` may hold a secret, but mostly names a Secret
    REFERENCE = auto()
    IDENTIFIER = auto()
    WEBHOOK = auto()
    SECRET_DATA = auto()
    LISTED_SECRET = auto()  # an item of a SecretList, which does not state its kind
    SCHEMA = auto()
    COPY = auto()


SECRET_ROLES = (Role.PASSWORD, Role.TOKEN, Role.SEVERAL, Role.SECRET_OR_NAME)

_EXACT = {
    "kubectl.kubernetes.io/last-applied-configuration": Role.COPY,
    "objectset.rio.cattle.io/applied": Role.COPY,
    "kapp.k14s.io/original": Role.COPY,
    "banzaicloud.com/last-applied": Role.COPY,
    "openAPIV3Schema": Role.SCHEMA,
    "stringData": Role.SECRET_DATA,
    "secureJsonData": Role.SECRET_DATA,
    "PWD": Role.PLAIN,
    "OLDPWD": Role.PLAIN,
}
_WORD = re.compile(r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++|[A-Z]")
_PASSWORDS = (
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "passwordhash",
    "requirepass",
    "masterauth",
    "storepass",
    "keypass",
    "bindpw",
    "rootpw",
)
_KEY_OWNERS = (
    "api access secret private license licence encryption signing master account shared "
    "subscription integration auth app application client admin hmac session "
    "cookie unseal deploy ssh tls write ingest ingestion storage crypto aes jwt gossip"
)
_SECRET_OWNERS = "client app api shared jwt cookie session signing hmac consumer csrf"
_TOKENS = (
    *("token", "authorization", "bearer", "jwt", "secretkeybase", "clientkeydata"),
    *("dockerconfigjson", "dockercfg", "secretstring", "secretvalue", "privatekeydata"),
    *(f"{owner}key" for owner in _KEY_OWNERS.split()),
    *(f"{owner}secret" for owner in _SECRET_OWNERS.split()),
)
_SEVERAL = ("passwords", "tokens", "apikeys", "privatekeys", "clientsecrets")
_UNSURE = ("secret", "credential", "credentials", "routingkey", "servicekey")
_NOT_SECRET = ("pagetoken", "nexttoken", "continuationtoken", "idempotencytoken", "proxypass")
_ABOUT_A_SECRET = frozenset({"existing", "max", "min", "num", "automount", "enable", "use"})
_ENCODINGS = frozenset({"base", "b", "value", "plain", "plaintext", "pem", "encoded", "raw"})


def role_of(name: str) -> Role:
    # Only the end of a name decides, and a cache of long ones would hold their memory.
    return _role(name if len(name) <= 128 else name[-128:])


@lru_cache(maxsize=16_384)
def _role(name: str) -> Role:
    if name in _EXACT:
        return _EXACT[name]
    if name.endswith(("/last-applied-configuration", "/last-applied-spec", "/last-applied")):
        return Role.COPY
    if name.startswith("checksum/"):  # Helm charts' digests, as in `checksum/secret`
        return Role.PLAIN
    words = [word.lower() for word in _WORD.findall(name.rpartition("/")[2])]
    while len(words) > 1 and words[-1] in _ENCODINGS and words[-2:] != ["secret", "value"]:
        words.pop()
    if not words:
        return Role.PLAIN
    joined, last = "".join(words), words[-1]
    if last in ("ref", "refs", "selector") or joined == "secretkeys":
        return Role.REFERENCE
    if last == "id":
        return Role.IDENTIFIER
    if words[0] in _ABOUT_A_SECRET or "existing" in words or joined.endswith(_NOT_SECRET):
        return Role.PLAIN
    if joined.endswith(_PASSWORDS) or last in ("pass", "pwd", "pw", "psk"):
        return Role.PASSWORD
    # `passwordSecretKey` is the key of the password in a Secret.
    if joined.endswith(("passwordsecretkey", "tokensecretkey", "keysecretkey")):
        return Role.PLAIN
    if joined.endswith(_TOKENS) or (name.isupper() and last == "secret"):
        return Role.TOKEN
    if joined.endswith(_SEVERAL):
        return Role.SEVERAL
    if joined.endswith(_UNSURE) or last in ("auth", "cookie"):
        return Role.SECRET_OR_NAME
    if name.isupper() and last == "key" and len(words) > 1 and "public" not in words:
        return Role.SECRET_OR_NAME
    if "hook" in joined and last in ("url", "uri", "webhook", "endpoint"):
        return Role.WEBHOOK
    return Role.PLAIN

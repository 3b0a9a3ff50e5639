"""Which names of arguments, variables, options and headers hold a secret.

A name is read as words. One of them says what it holds, as in `DB_PASSWORD_PROD`, unless a later
one says that it is only about that, as in `password_file`.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

# Any text may be a password. A bare `token` is often a ticker, and a `key` a column.
Kind: TypeAlias = Literal["password", "secret", "token", "key", "code"]

_KEYS = (
    "api access secret private signing encryption master license subscription account auth client "
    "app application admin service role shared session deploy ssh hmac jwt webhook recovery"
)
# Words, or runs of words, that may be the end of a longer word, as in PGPASSWORD.
_ENDINGS: dict[Kind, tuple[str, ...]] = {
    "password": tuple(
        "password passwords passwd passphrase passcode sshpass storepass keypass requirepass "
        "pgpass dbpass masterauth mnemonic seedphrase recoveryphrase recoverycode recoverycodes "
        "backupcode backupcodes securityanswer".split()
    ),
    "secret": (
        *"secret secrets secretstring secretvalue secretkeybase authorization cookie".split(),
        *(f"{kind}key{plural}" for kind in _KEYS.split() for plural in ("", "s")),
    ),
    "code": tuple(
        "cardnumber cardnum cardno creditcard debitcard securitynumber securitycode "
        "ccnumber ccnum mfacode verificationcode".split()
    ),
}
_WHOLE_WORDS: dict[str, Kind] = {
    **dict.fromkeys(("pass", "pwd", "pw"), "password"),
    **dict.fromkeys(("otp", "totp", "pin", "ssn", "cvv", "cvc"), "code"),
    **dict.fromkeys(
        "auth credential credentials creds sig tokens cookies jwt bearer".split(), "token"
    ),
    "pat": "key",
}
_CURSORS = tuple(
    f"{kind}token"
    for kind in "page next continuation pagination sync cursor cancellation idempotency progress "
    "resume start starting eos bos pad unk sep cls mask stop max from to base quote per".split()
)
_QUESTIONS = frozenset("no ask has is use require show enable allow skip max min num".split())
_NOT_PASSWORDS = frozenset("proxy fastcgi uwsgi grpc first second render boarding".split())
_NOT_SECRET_KEYS = frozenset(
    "public pub publishable sort cache idempotency dedup partition primary foreign row hash range "
    "object file s bucket storage blob issue project item entity record message routing lock start "
    "unique group parent resource".split()
)
_SAME_THING = frozenset(
    "value values confirm confirmation again repeat plain raw old new current code".split()
)
_ABOUT = frozenset(
    "file files filename path dir directory folder name names id ids arn ref reference url uri "
    "endpoint host hostname port server domain region user username login email account owner "
    "type kind format method mode scheme provider algorithm alg version length len size count "
    "limit min max policy expiry expires expiration ttl timeout lifetime age days at time date "
    "enabled disabled required reset changed field label title description hint prompt prefix "
    "header param env var variable stdin fd command cmd helper store manager backend address "
    "symbol usage status state error message scope scopes issuer audience authentication "
    "encryption encoding pattern regex selector validators hashers class source namespace "
    "last holder brand in out input output index ring public pub".split()
)
_THINGS = frozenset("branch commit sha hash digest checksum table database cursor tag".split())
# A bare `key` is more often a name, which has separators, or words with digits only at their end.
_UNBROKEN = r"(?=.*\d[A-Za-z].*\d)[A-Za-z0-9]{16,}=*"
_SHORTEST_TOKEN = 8


class Naming(NamedTuple):
    """`is_qualified`: other words follow the telling one, so the value must look the part too."""

    kind: Kind
    is_qualified: bool


def holds_secret(name: str, value: str) -> bool:
    naming = naming_of(name)
    if naming is None or not value:
        return False
    kind, is_qualified = naming
    if kind == "code":
        return is_opaque(value) or (len(value) >= 3 and re.sub("[ -]", "", value).isdecimal())
    if kind == "key" and _words(name)[0] == "key" and not name.isupper():
        return bool(re.fullmatch(_UNBROKEN, value)) and is_opaque(value)
    if kind == "key":
        return bool(re.fullmatch(r"[\w-]{20,}|[A-Za-z0-9+/]{32,}=*", value)) and is_opaque(value)
    if is_qualified:
        may_be_one = len(value) >= 6 and (" " not in value or name.isupper())
        return is_opaque(value) if kind == "token" else may_be_one and not _is_plain(value)
    if kind == "password":
        return not (name.lower() == "pwd" and (value[0] in "/~" or " " in value))
    if kind == "token":
        return len(value) >= _SHORTEST_TOKEN and not _is_path(value) and not _is_setting(value)
    return not _is_path(value)


@lru_cache(maxsize=4096)
def naming_of(name: str) -> Naming | None:
    words = _words(name)
    if len(words) > 1 and words[0] in _QUESTIONS:
        return None
    is_qualified = False
    while words:
        if kind := _kind_of(words, name):
            if is_qualified and (words[-1] in ("pass", "pw", "sig", "pin") or kind == "key"):
                # Everyday words, which only a variable's capitals make telling.
                return Naming("key" if kind == "key" else "token", True) if name.isupper() else None
            is_token = is_qualified and words[-1].endswith(("token", "cookie", "authorization"))
            return Naming("token" if is_token else kind, is_qualified)
        last = words.pop()
        if last in _ABOUT:
            return None
        is_qualified = is_qualified or last not in _SAME_THING
    return None


def labels_a_thing(name: str) -> bool:
    """Whether it says that its value is something other than a secret, as `--file-id` does."""
    return any(word in _ABOUT or word in _THINGS for word in _words(name)[-1:])


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[-200:])]


def _kind_of(words: list[str], name: str) -> Kind | None:
    """By the last word, or the last few together."""
    joined = "".join(words)
    for kind, endings in _ENDINGS.items():
        if joined.endswith(endings):
            return kind
    if words[-1] == "pass" and not _NOT_PASSWORDS.isdisjoint(words[-2:-1]):
        return None
    if joined.endswith("token") and not joined.endswith(_CURSORS):
        return "token" if joined == "token" else "secret"
    if joined == "xamzsignature":
        return "token"
    if words[-1] == "key" and _NOT_SECRET_KEYS.isdisjoint(words):
        return "key"
    return _WHOLE_WORDS.get(words[-1])


def is_opaque(value: str) -> bool:
    """Letters and digits that make no word, number, path or address."""
    if len(value) < _SHORTEST_TOKEN or " " in value or _is_plain(value) or value.startswith("0x"):
        return False
    is_mixed = any(map(str.isdigit, value)) or (len(value) >= 20 and value.isalpha())
    return is_mixed and any(map(str.isalpha, value))


def is_reference(value: str) -> bool:
    """A variable or a blank to fill in, which says where the secret is and not what."""
    if value.startswith(("${", "$(", "{{", "`")) or not value.strip("*"):
        return True
    if value[0] + value[-1] in ("<>", "{}", "%%"):
        return value[1:-1].replace("-", "_").replace(" ", "_").isidentifier()
    name = value[1:]
    is_variable = name.isidentifier() and (name.isupper() or name.replace("_", "").isalpha())
    return value[0] == "$" and (is_variable or name.isdigit())


def _is_plain(value: str) -> bool:
    return _is_path(value) or _is_setting(value) or "://" in value or value.isdecimal()


def _is_path(value: str) -> bool:
    """Base64 has slashes too, but no dots, and is never all in lower case."""
    if value.startswith(("~/", "./", "../")) or value.endswith((".pem", ".key", ".json", ".txt")):
        return " " not in value and "\n" not in value
    return "/" in value and value.islower() and ":" not in value and " " not in value


def _is_setting(value: str) -> bool:
    return value.lower() in "required optional enabled disabled password same-origin".split()

"""Which names of arguments, variables, options and headers hold a secret."""

from functools import lru_cache

HINTS = ("pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie", "sig")

_PASSWORDS = ("password", "passwords", "passwd", "passphrase", "passcode", "sshpass", "storepass")
_SECRETS = ("secret", "secretstring", "secretvalue", "secretkeybase", "authorization", "cookie")
_KEYS = tuple(
    f"{kind}key"
    for kind in "api access secret private signing encryption master license subscription account "
    "auth client app application admin service role shared session deploy ssh".split()
)
_CURSORS = tuple(
    f"{kind}token"
    for kind in "page next continuation pagination sync cursor cancellation idempotency progress "
    "resume start starting eos bos pad unk sep cls mask stop max from to base quote per".split()
)
_SHORTEST_TOKEN = 8


def may_name_secret(lowered: str) -> bool:
    return any(map(lowered.__contains__, HINTS))


def holds_secret(name: str, value: str) -> bool:
    """A password may be any text. A `token` or `auth` is often a ticker or a method's name."""
    kind = kind_of(name)
    if kind == "password":
        return value != "" and not (name.lower() == "pwd" and (value[0] in "/~" or " " in value))
    if kind == "token":
        return len(value) >= _SHORTEST_TOKEN and not _is_path(value) and not _is_words(value)
    if kind == "key":
        return len(value) >= 20 and value.replace("-", "").replace("_", "").isalnum()
    return kind == "secret" and value != "" and not _is_path(value)


@lru_cache(maxsize=4096)
def kind_of(name: str) -> str:
    """By the name's end: `db_password` holds one, and `password_file` does not."""
    lowered = name.lower()
    words = "".join(c if c.isalpha() else " " for c in lowered).split() or [""]
    joined = "".join(words)
    if words[0] in ("no", "ask", "has", "is", "use", "require", "show") and len(words) > 1:
        return ""
    if joined.endswith(_PASSWORDS) or joined in ("requirepass", "pgpass", "masterauth"):
        return "password"
    if words[-1] == "pwd" or name.endswith(("Pass", "Pwd", "_PASS")):
        return "password"
    if words[-1] == "pass":
        return "" if words[-2:-1] in (["proxy"], ["fastcgi"], ["uwsgi"], ["first"]) else "password"
    if joined.endswith(_SECRETS + _KEYS):
        return "secret"
    if joined.endswith("token") and not joined.endswith(_CURSORS):
        return "token" if joined == "token" else "secret"
    if words[-1] in ("auth", "credential", "credentials", "sig") or joined == "xamzsignature":
        return "token"
    return "key" if name.endswith("_KEY") and "PUBLIC" not in name else ""


def is_reference(value: str) -> bool:
    """A variable or a blank to fill in, which says where the secret is and not what."""
    if value.startswith(("${", "$(", "{{", "`")) or not value.strip("*"):
        return True
    if value[0] + value[-1] in ("<>", "{}", "%%"):
        return value[1:-1].replace("-", "_").replace(" ", "_").isidentifier()
    name = value[1:]
    is_variable = name.isidentifier() and (name.isupper() or name.replace("_", "").isalpha())
    return value[0] == "$" and (is_variable or name.isdigit())


def _is_path(value: str) -> bool:
    """Base64 has slashes too, but no dots, and is never all in lower case."""
    if value.startswith(("~/", "./", "../")) or value.endswith((".pem", ".key", ".json", ".txt")):
        return " " not in value and "\n" not in value
    return "/" in value and value.islower() and ":" not in value and " " not in value


def _is_words(value: str) -> bool:
    return value.lower() in ("required", "optional", "disabled", "password", "same-origin")

"""Replaces passwords, tokens and keys with one plain word, which keeps commands parseable."""

from __future__ import annotations

from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.secrets.names import holds_secret, is_reference, may_name_secret

REDACTED = "REDACTED"

# The detectors are imported only for text that has one of these, or a long word.
_HINTS = ("://", "-----", "bearer", "identified", "mysql", "maria", "curl", "login", "redis-cli")
_WORD_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_-"
_WORDS_AS_X = bytes(b"x"[0] if byte in _WORD_CHARACTERS else b" "[0] for byte in range(256))
_LONG_WORD = b"x" * 20
# Default passwords that are also the names of users, hosts and programs in the same call.
_EVERYDAY_WORDS = frozenset(
    "password passwd secret postgres postgresql mariadb mongodb rabbitmq elastic oracle example "
    "default ubuntu docker vagrant grafana airflow keycloak jenkins testing".split()
)
_SHORTEST_ECHO = 6
_MOST_ECHOES = 100


def scrub(value: Json) -> Json:
    """A JSON value without its secrets. One found in any part is taken out of every part."""
    found: set[str] = set()
    scrubbed = _scrubbed(value, found)
    if not found:
        return value
    echoes = [s for s in found if len(s) >= _SHORTEST_ECHO and s.lower() not in _EVERYDAY_WORDS]
    return _without(scrubbed, sorted(echoes, key=lambda s: (-len(s), s))[:_MOST_ECHOES])


def scrub_call(call: Call) -> Call:
    """Also catches an error that repeats a password from the arguments."""
    args, error, context = scrub([call.args, call.error, call.context])
    return call._replace(args=args, error=error, context=context)


def has_secret(text: str) -> bool:
    return bool(_spans(text))


def _spans(text: str) -> list[tuple[int, int]]:
    lowered = text.lower()
    named = may_name_secret(lowered)
    long_word = _LONG_WORD in lowered.encode(errors="replace").translate(_WORDS_AS_X)
    if not (named or long_word or any(map(lowered.__contains__, _HINTS))):
        return []
    from scarc.secrets.patterns import secret_spans

    spans = secret_spans(text, lowered, named, long_word)
    return sorted(span for span in spans if text[span[0] : span[1]] != REDACTED)


def _scrubbed(value: Json, found: set[str]) -> Json:
    if isinstance(value, str):
        return _scrubbed_text(value, found)
    if isinstance(value, dict):
        # {"name": "DB_PASSWORD", "value": …}, as in headers, forms and container settings.
        label = _label(value) if "value" in value or "text" in value or "Value" in value else ""
        return {
            _scrubbed_text(key, found): _member(
                label if label and key in ("value", "Value", "text") else key, part, found
            )
            for key, part in value.items()
        }
    if isinstance(value, list | tuple):
        return _scrubbed_list(list(value), found)
    return value


def _label(members: dict[str, Json]) -> str:
    for key in ("name", "Name", "key", "Key", "field", "label", "element", "selector"):
        label = members.get(key)
        if isinstance(label, str) and len(label) < 100 and may_name_secret(label.lower()):
            return "password" if "password" in label.lower() else label
    return ""


def _member(name: str, value: Json, found: set[str]) -> Json:
    if not may_name_secret(name.lower()) or isinstance(value, dict | bool) or value is None:
        return _scrubbed(value, found)
    if isinstance(value, list):
        return [_member(name, part, found) for part in value]
    if not holds_secret(name, str(value)) or is_reference(str(value)) or value == REDACTED:
        return _scrubbed(value, found)
    found.update((str(value), str(value).removeprefix("Bearer ")))
    return REDACTED


def _scrubbed_list(items: list[Json], found: set[str]) -> list[Json]:
    """A list of words may be a command, or a header and its value: read it as one text too."""
    scrubbed = [_scrubbed(item, found) for item in items]
    words = [item for item in items if isinstance(item, str)]
    if len(words) != len(items) or len(words) < 2:
        return scrubbed
    if len(words) == 2 and not words[0].islower() and words[0].replace("-", "_").isidentifier():
        return [scrubbed[0], _member(words[0], words[1], found)]
    if not any(word.startswith("-") for word in words):
        return scrubbed
    joined = " ".join(word.replace(" ", "\0") for word in scrubbed)
    return [word.replace("\0", " ") for word in _scrubbed_text(joined, found).split(" ")]


def _scrubbed_text(text: str, found: set[str]) -> str:
    spans = _spans(text)
    if not spans:
        return text
    pieces, done = [], 0
    for start, end in spans:
        found.add(text[start:end])
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _without(value: Json, secrets: list[str]) -> Json:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, REDACTED)
        return value
    if isinstance(value, dict):
        return {key: _without(part, secrets) for key, part in value.items()}
    return [_without(part, secrets) for part in value] if isinstance(value, list) else value

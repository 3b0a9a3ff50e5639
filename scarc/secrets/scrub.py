"""Replaces passwords, tokens and keys with one plain word, which keeps commands parseable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.secrets.hints import MIXED_WORD, Hints, has_hint, hints_in
from scarc.secrets.names import holds_secret, is_reference, naming_of

REDACTED = "REDACTED"

_LABELS = ("name", "Name", "key", "Key", "field", "label", "element", "selector", "ParameterKey")
_LABELLED = frozenset(["value", "Value", "text", "ParameterValue"])
# Default passwords that are also the names of users, hosts and programs in the same call.
_EVERYDAY_WORDS = frozenset(
    "password passwd secret postgres postgresql mariadb mongodb rabbitmq elastic oracle example "
    "default ubuntu docker vagrant grafana airflow keycloak jenkins testing".split()
)
# Members whose names do not say what they hold, and those that may hold a command's words.
_VAGUE = frozenset("key value text input chars keys data code string p".split())
_WORD_LISTS = frozenset("command cmd args argv arguments params".split())
_FEW = 3  # parts, which are as quick to look at one by one
_SHORTEST_ECHO = 6
_MOST_ECHOES = 100
_LONGEST_GUESS = 200


def scrub(value: Json) -> Json:
    """A JSON value without its secrets. One found in any part is taken out of every part."""
    if not has_hint(value):
        return value
    found: set[str] = set()
    scrubbed = _scrubbed(value, found)
    if not found:
        return value
    echoes = [s for s in found if len(s) >= _SHORTEST_ECHO and s.lower() not in _EVERYDAY_WORDS]
    return _without(scrubbed, sorted(echoes, key=lambda s: (-len(s), s))[:_MOST_ECHOES])


def scrub_call(call: Call) -> Call:
    """Also catches an error that repeats a password from the arguments."""
    args, error, context = scrub([call.args, call.error, call.context])
    if args is call.args and error is call.error and context is call.context:
        return call
    return call._replace(args=args, error=error, context=context)


def has_secret(text: str) -> bool:
    return bool(_spans(text))


def _spans(text: str) -> list[tuple[int, int]]:
    hints = hints_in(text)
    if not hints:
        return []
    spans = _finder()(text, hints)
    return sorted([span for span in spans if text[span[0] : span[1]] != REDACTED])


@cache
def _finder() -> Callable[[str, Hints], Iterator[tuple[int, int]]]:
    """Imported only for text that has a hint."""
    from scarc.secrets.patterns import secret_spans

    return secret_spans


def _scrubbed(value: Json, found: set[str], name: str = "") -> Json:
    """`name` is that of the member that the value is, or is inside, if it may hold a secret."""
    if isinstance(value, dict):
        is_clean = not name and len(value) > _FEW and not has_hint(value)
        return value if is_clean else _scrubbed_members(value, found, name)
    if isinstance(value, list | tuple):
        if name:
            return [_scrubbed(part, found, name) for part in value]
        is_clean = len(value) > _FEW and not has_hint(value)
        return value if is_clean else _scrubbed_list(list(value), found)
    if name and value is not None and not isinstance(value, bool):
        text = str(value)
        if holds_secret(name, text) and not is_reference(text) and text != REDACTED:
            found.update((text, text.removeprefix("Bearer ")))
            return REDACTED
    return _scrubbed_text(value, found) if value and isinstance(value, str) else value


def _scrubbed_members(members: dict[str, Json], found: set[str], outer: str) -> Json:
    # {"name": "DB_PASSWORD", "value": …}, as in headers, forms and container settings.
    label = "" if _LABELLED.isdisjoint(members) else _label(members)
    scrubbed = {}
    for key, part in members.items():
        is_plain, name = _read_key(key) if len(key) < 100 else (False, "")
        if label and key in _LABELLED:
            name = label
        elif outer and not name:
            name = _inner_name(outer, key)
        if key in _VAGUE and isinstance(part, str):
            part = _without_lone_secret(part, found)
        if key in _WORD_LISTS and isinstance(part, list) and not name:
            part = _scrubbed_list(part, found, is_command=True)
        else:
            part = _scrubbed(part, found, name)
        scrubbed[key if is_plain else _scrubbed_text(key, found)] = part
    return scrubbed


def _without_lone_secret(text: str, found: set[str]) -> str:
    word = text.strip()
    if len(word) > _LONGEST_GUESS or MIXED_WORD not in hints_in(word):
        return text
    from scarc.secrets.guesses import looks_secret

    if not looks_secret(word):
        return text
    found.add(word)
    return text.replace(word, REDACTED)


@lru_cache(maxsize=4096)
def _read_key(key: str) -> tuple[bool, str]:
    """Whether it is free of secrets itself, and the key again if it may name one."""
    if not hints_in(key):
        return True, ""
    return not has_secret(key), key if naming_of(key) else ""


def _inner_name(outer: str, key: str) -> str:
    """Each variable under `secrets` is one, whatever it is called."""
    if key.isupper() and outer.lower().endswith("secrets"):
        return outer
    return f"{outer}.{key}" if naming_of(f"{outer}.{key}") else ""


def _label(members: dict[str, Json]) -> str:
    for label in map(members.get, _LABELS):
        if isinstance(label, str) and len(label) < 100:
            if "password" in label.lower():
                return "password"
            if name := _read_key(label)[1]:
                return name
    return ""


def _scrubbed_list(items: list[Json], found: set[str], is_command: bool = False) -> list[Json]:
    """A list of words may be a command, or a header and its value: read it as one text too."""
    scrubbed = [_scrubbed(item, found) for item in items]
    words = [item for item in items if isinstance(item, str)]
    if len(words) != len(items) or len(words) < 2:
        return scrubbed
    if len(words) == 2 and not words[0].islower() and words[0].replace("-", "_").isidentifier():
        return [scrubbed[0], _scrubbed(words[1], found, words[0])]
    if not (is_command or any(word.startswith("-") for word in words)):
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

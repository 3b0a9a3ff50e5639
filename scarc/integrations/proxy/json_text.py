"""Work on JSON as text, which holds at any depth and leaves each other byte as it was."""

import json
import re
from collections.abc import Container, Sequence

from scarc.rules.values import Json

# A bracket, or a string with the colon that makes it a key. A string that never ends is one too.
_TOKEN = re.compile(rb'[\[\]{}]|("(?:[^"\\]++|\\.)*+"?)(\s*+:)?', re.S)
_OPENING = (b"[", b"{")
_LONGEST_PATH = 10


def encoded(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def cut(text: bytes, max_depth: int) -> bytes:
    """With `null` for each list and object that lies deeper than `max_depth`."""
    parts, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        if token[1]:
            continue
        if token[0] in _OPENING:
            depth += 1
            if depth == max_depth + 1:
                parts.append(text[start : token.start()])
                start = len(text)
        else:
            depth -= 1
            if depth == max_depth:
                start = token.end()
    return b"null".join([*parts, text[start:]])


def extended(text: bytes, path: Sequence[str], more: Json) -> bytes:
    """With the elements or members of `more` at the end of the list or object at `path`."""
    wanted: list[object] = [None, *path]
    keys: list[object] = []
    key = None
    for token in _TOKEN.finditer(text):
        if token[1]:
            key = _key_of(token)
        elif token[0] in _OPENING:
            keys.append(key)
            key = None
        elif keys == wanted:
            head = text[: token.start()]
            comma = b"" if head.rstrip().endswith(_OPENING) else b","
            return head + comma + encoded(more)[1:-1] + text[token.start() :]
        else:
            keys.pop()
            key = None
    return text


def quoted(text: bytes, paths: Container[tuple[str, ...]]) -> bytes:
    """With a string of its own text for each list and object at one of `paths`, which are keys."""
    parts, start, depth = [], 0, 0
    keys: list[str | None] = []
    key = None
    for token in _TOKEN.finditer(text):
        if token[1]:
            key = _key_of(token) if not depth else None
            continue
        if depth:
            depth += 1 if token[0] in _OPENING else -1
            if not depth:
                parts.append(encoded(text[start : token.end()].decode()))
                start = token.end()
        elif token[0] not in _OPENING:
            del keys[-1:]
        elif key and len(keys) < _LONGEST_PATH and (*filter(None, keys), key) in paths:
            parts.append(text[start : token.start()])
            start, depth = token.start(), 1
        else:
            keys.append(key)
        key = None
    return b"".join([*parts, text[start:]])


def _key_of(string: re.Match[bytes]) -> str | None:
    return json.loads(string[1].decode(errors="replace"), strict=False) if string[2] else None

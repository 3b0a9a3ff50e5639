"""Work on JSON as text, which holds at any depth and leaves each other byte as it was."""

import json
import re
from collections.abc import Sequence

from scarc.rules.values import Json

# A bracket, or a string with the colon that makes it a key. A string that never ends is one too.
_TOKEN = re.compile(rb'[\[\]{}]|("(?:[^"\\]++|\\.)*+"?)(\s*+:)?', re.S)
_OPENING = (b"[", b"{")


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
            key = json.loads(token[1].decode(errors="replace"), strict=False) if token[2] else None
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

"""The one call in a script of Codex's code mode, where its arguments are written out."""

import json
import re

from scarc.rules.values import Json
from scarc.traces.decoding import python_literal

_TOOL_CALL = re.compile(r"\btools\.(\w+)\(\s*+")
_NAME = re.compile(r"([A-Za-z_]\w*+)\s*+\)")
_TOKEN = re.compile(
    r"""\s*+(?:(?P<json>"(?:[^"\\]|\\.)*+"|-?\d[\d.]*+|(?:true|false|null)\b|[\[\]{}:])"""
    r"""|(?P<comma>,(?=\s*+[\]}]))|,|(?P<key>[A-Za-z_]\w*+)(?=\s*+:)"""
    r"""|(?P<quoted>'(?:[^'\\]|\\.)*+')|`(?P<template>(?:[^`\\$]|\$(?!\{))*+)`)"""
)


def lone_call(script: str) -> tuple[str, Json] | None:
    """The tool and its arguments. None for a script with no call or several, or that computes."""
    calls = list(_TOOL_CALL.finditer(script))
    if len(calls) != 1:
        return None
    start, ends = calls[0].end(), (")",)
    if name := _NAME.match(script, start):
        declared = re.search(rf"\bconst {name[1]}\s*+=", script)
        if not declared:
            return None
        start, ends = declared.end(), (";",)
    value, end = _literal(script, start)
    if value is None or not script[end:].lstrip().startswith(ends):
        return None
    return calls[0][1], {"input": value} if isinstance(value, str) else value


def _literal(script: str, at: int) -> tuple[Json, int]:
    """A JavaScript literal, by way of JSON, and where it ends."""
    pieces, depth = [], 0
    while token := _TOKEN.match(script, at):
        at, piece = token.end(), token[0].lstrip()
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(piece, 0)
        if token.lastgroup == "quoted":
            pieces.append(json.dumps(python_literal(piece)))
        elif token.lastgroup in ("key", "template"):
            pieces.append(json.dumps(token[token.lastgroup]))
        elif token.lastgroup != "comma":
            pieces.append(piece)
        if not depth:
            break
    try:
        return json.loads("".join(pieces)), at
    except ValueError:
        return None, at

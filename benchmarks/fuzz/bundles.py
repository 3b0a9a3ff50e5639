"""Fuzzes the bundle loader. Anything that `target` raises is a fault.

An input's first byte chooses what the rest is: a whole envelope, or a payload, a rule's logic, a
revocation or a history that a trusted key then signs.
"""

import json
import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import cache
from typing import Any

from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.errors import TrustError
from scarc.gate.gate import Gate
from scarc.rules.codec import rule_id
from scarc.signing.inheritance import revoked
from scarc.signing.inspect import inspect
from scarc.trust.bundle import Bundle, decode_bundle
from scarc.trust.decisions import accept, memory_of
from scarc.trust.entry import entry_for
from scarc.trust.envelope import seal
from scarc.trust.generation import Draft
from scarc.trust.keyring import Keyring, Trusted
from scarc.trust.keys import signer_for
from scarc.trust.revocation import STATEMENT_TYPE

_SIGNER = signer_for(bytes(32))
_KEYRING = Keyring("trust", {_SIGNER.key: Trusted("admin", "")})
_KINDS = ("envelope", "payload", "logic", "revocation", "history")
_MORE_RULES = r"""
Constraint either { block (a* | t, not (lower(x | y.z[0]) like "a/**") or * contains $user) }
Constraint lists { block (t, len(sql(x).tables) >= 1.5, x[*] in [true, 1, "a"], $env exists) }
"""
_CALLS: tuple[Any, ...] = (
    {},
    {"x": ["a", 1, None], "y": {"z": ["ls | wc"]}, "command": "ls -f"},
    "{broken",
)


@cache
def _generations() -> tuple[Bundle, bytes]:
    rules = library_from_text(library_text(3) + _MORE_RULES).rules
    gone, *kept = [entry_for(rule._replace(risk="L2")) for rule in rules]
    first, _ = Draft(None, _SIGNER, _KEYRING).seal([gone, *kept], "sign")
    draft = Draft(first, _SIGNER, _KEYRING)
    draft.revoke([revoked(gone, kept[:1])], "why")
    return first, draft.seal(kept, "revoke")[1]


def _payload() -> Any:
    return json.loads(b64decode(json.loads(_generations()[1])["payload"]))


def seeds() -> list[bytes]:
    payload = _payload()
    bodies = {
        "envelope": [_generations()[1]],
        "payload": [json.dumps(payload).encode()],
        "logic": [row[1].encode() for row in payload["rules"]],
        "revocation": [payload["revocations"][0][0].encode()],
        "history": [zlib.decompress(b64decode(payload["history"]))],
    }
    return [bytes([number]) + body for number, kind in enumerate(_KINDS) for body in bodies[kind]]


def _envelope(kind: str, body: bytes) -> bytes:
    if kind in ("envelope", "payload"):
        return body if kind == "envelope" else seal(body, _SIGNER)
    payload, text = _payload(), body.decode("latin-1")
    if kind == "logic":
        payload["rules"][-1][1] = text
    elif kind == "revocation":
        payload["revocations"] = [[text, [[0, _SIGNER.signature(STATEMENT_TYPE, text.encode())]]]]
    else:
        payload["history"] = b64encode(zlib.compress(body)).decode()
    return seal(json.dumps(payload).encode(), _SIGNER)


def target(data: bytes) -> None:
    kind = _KINDS[data[0] % len(_KINDS)] if data else "envelope"
    try:
        bundle = decode_bundle(_envelope(kind, data[1:]), "bundle", _KEYRING)
    except TrustError:
        return
    first, sound = _generations()
    if kind == "envelope":
        expected = decode_bundle(sound, "bundle", _KEYRING).rules
        assert bundle.rules == expected, "rules changed under a signature"
    gate = Gate(bundle.rules)
    for rule in bundle.rules:
        rule_id(rule)
        for args in _CALLS:
            gate.check([*rule.tools, *rule.tool_patterns][0], args)
    gate.digest()
    with suppress(TrustError):
        accept(memory_of(first), bundle, _KEYRING.admins)
    with suppress(TrustError):
        json.dumps(inspect(bundle, _KEYRING))

"""Ed25519 signatures in the Dead Simple Signing Envelope (DSSE), version 1."""

from base64 import b64encode
from binascii import a2b_base64
from collections.abc import Callable, Iterable
from typing import NamedTuple

from scarc.trust import fields
from scarc.trust.keyring import fingerprint, raw_key

PAYLOAD_TYPE = "application/vnd.scarc.bundle+json"


class Signer(NamedTuple):
    """`sign` gives the signature of a message by the private half of `key`."""

    key: str
    sign: Callable[[bytes], bytes]

    def signature(self, payload_type: str, payload: bytes) -> str:
        return b64encode(self.sign(_signed_bytes(payload_type, payload))).decode()


class Untrusted(ValueError):
    """No signature is by a trusted key."""


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """The type is signed too, so that no signature serves for another kind of statement."""
    return b"DSSEv1 %d %b %d %b" % (len(payload_type), payload_type.encode(), len(payload), payload)


def is_signed(key: str, signature: object, payload_type: str, payload: bytes) -> bool:
    from nacl.bindings import crypto_sign_open
    from nacl.exceptions import BadSignatureError

    raw = unbase64(signature, "sig")
    try:
        crypto_sign_open(raw + _signed_bytes(payload_type, payload), raw_key(key))
    except BadSignatureError:
        return False
    return len(raw) == 64


def unbase64(value: object, name: str) -> bytes:
    """DSSE allows both the standard and the URL-safe alphabet."""
    text = fields.typed(value, str, name)
    try:
        return a2b_base64(text.replace("-", "+").replace("_", "/"), strict_mode=True)
    except ValueError:
        raise ValueError(f"`{name}` is not base64") from None


def seal(payload: bytes, signer: Signer) -> bytes:
    signature = {"keyid": fingerprint(signer.key), "sig": signer.signature(PAYLOAD_TYPE, payload)}
    envelope = {
        "payloadType": PAYLOAD_TYPE,
        "signatures": [signature],
        "payload": b64encode(payload).decode(),
    }
    return fields.compact(envelope).encode() + b"\n"


def unseal(data: bytes, keys: Iterable[str]) -> tuple[bytes, set[str]]:
    """The payload, and those of `keys` that signed it. Raises ValueError unless one did."""
    envelope = fields.parse(data)
    if not isinstance(envelope, dict) or envelope.get("payloadType") != PAYLOAD_TYPE:
        raise ValueError("it is not the envelope of a scarc bundle")
    payload = unbase64(envelope.get("payload"), "payload")
    signatures = {}
    for one in fields.typed(envelope.get("signatures"), list, "signatures"):
        keyid = fields.typed(one, dict, "signatures").get("keyid")
        signatures[fields.typed(keyid, str, "keyid")] = one.get("sig")
    if not signatures:
        raise ValueError("it has no signature")
    signers = {key for key in keys if fingerprint(key) in signatures}
    if not signers:
        raise Untrusted(ascii(next(iter(signatures))[:50])[1:-1])
    for key in signers:
        if not is_signed(key, signatures[fingerprint(key)], PAYLOAD_TYPE, payload):
            raise ValueError("it was changed after it was signed")
    return payload, signers

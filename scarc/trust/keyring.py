"""Public keys, and the trust file that gives each its role.

A public key is held as the `AAAA…` word of its OpenSSH line.
"""

import os
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias

from scarc.trust.locations import FilePath, trust_path
from scarc.trust.stored import Unreadable, read_bytes

Role: TypeAlias = Literal["admin", "operator"]

ROLES: tuple[Role, ...] = ("admin", "operator")
KEY_TYPE = "ssh-ed25519"
_WIRE_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


class Trusted(NamedTuple):
    role: Role
    comment: str


class Keyring(NamedTuple):
    path: str
    keys: dict[str, Trusted]

    @property
    def admins(self) -> set[str]:
        return {key for key, trusted in self.keys.items() if trusted.role == "admin"}


def public_key(raw: bytes) -> str:
    return b64encode(_WIRE_PREFIX + raw).decode()


def raw_key(key: str) -> bytes:
    """Raises ValueError for anything but the one spelling of an Ed25519 key."""
    raw = b64decode(key, validate=True)[len(_WIRE_PREFIX) :]
    if len(raw) != 32 or public_key(raw) != key:
        raise ValueError("a key is not an Ed25519 public key")
    return raw


def fingerprint(key: str) -> str:
    """As `ssh-keygen -l` prints it."""
    return "SHA256:" + b64encode(sha256(b64decode(key)).digest()).decode().rstrip("=")


def trust_line(role: Role, key: str, comment: str = "") -> str:
    return f"{role} {KEY_TYPE} {key} {comment}".rstrip()


def read_trust_file(path: str) -> bytes:
    if not os.path.lexists(path):
        advice = "`scarc keygen` makes one, and --trust or SCARC_TRUST names another"
        raise Unreadable(f"there is no trust file at {path}; {advice}")
    return read_bytes(path, "trust file")


def read_keyring(trust: FilePath | None = None) -> Keyring:
    path = trust_path(trust)
    return parse_keyring(read_trust_file(path), path)


def parse_keyring(data: bytes, path: str) -> Keyring:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable(f"the trust file {path} is not UTF-8 text; save it as UTF-8") from None
    keys: dict[str, Trusted] = {}
    # Only real line ends count: text after U+2028 in a comment must not become a key.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        try:
            key, trusted = _parse_line(words)
        except ValueError as error:
            raise Unreadable(f"{path}:{number}: {error}") from None
        if key not in keys or trusted.role == "admin":
            keys[key] = trusted
    return Keyring(path, keys)


def _parse_line(words: list[str]) -> tuple[str, Trusted]:
    role = next((role for role in ROLES if role == words[0]), None)
    match words[1:] if role else words:
        case ["ssh-ed25519", key, *comment]:
            try:
                raw_key(key)
            except ValueError:
                raise ValueError("the key is damaged; copy it again from its .pub file") from None
            if KEY_TYPE in comment:
                raise ValueError("there are two keys on this line; give each its own")
            return key, Trusted(role or "operator", " ".join(comment))
        case [kind, *_] if kind.startswith(("ssh-", "ecdsa-", "sk-")) and kind != KEY_TYPE:
            raise ValueError("only ssh-ed25519 keys are supported")
        case ["-----BEGIN", *_]:
            raise ValueError("this is a PEM file; a trust file holds the lines of .pub files")
        case [_, "ssh-ed25519", *_] if not role:
            raise ValueError("the role must be `admin` or `operator`")
    raise ValueError("expected `ROLE ssh-ed25519 AAAA… comment`")

"""Changes to a trust file, which leave its other lines as they were."""

import os
from collections.abc import Iterable
from pathlib import Path

from scarc.errors import InputError
from scarc.files import as_saved, locked, read_text, write_atomically
from scarc.trust.bundle import claimed_keys
from scarc.trust.conflict import conflict_sides
from scarc.trust.keyring import KEY_TYPE, Role, Trusted, fingerprint, parse_keyring, trust_line
from scarc.trust.stored import read_bytes

_SHORTEST_FINGERPRINT = len("SHA256:") + 8


def keys_given(given: str, bundle: Path) -> dict[str, Trusted]:
    """Those in a `.pub` file or a key's line, or the bundle's key with this whole fingerprint."""
    if given.startswith("SHA256:"):
        data = read_bytes(bundle, "bundle")
        keys = (key for side in conflict_sides(data) or [data] for key in claimed_keys(side))
        found = {key: Trusted("operator", "") for key in keys if fingerprint(key) == given}
        if not found:
            raise InputError(f"no key in {bundle} has this fingerprint; give the key's .pub file")
        return found
    is_line = not os.path.exists(given) and (KEY_TYPE in given or len(given.split()) > 1)
    text, name = (given, "KEY") if is_line else (read_text(Path(given)), given)
    if not (found := parse_keyring(text.encode(errors="replace"), name).keys):
        raise InputError(f"{name} holds no key")
    return found


def with_key(path: Path, key: str, role: Role, comment: str) -> str:
    """The file's text with one line for the key. Call it under a lock."""
    line = trust_line(role, key, " ".join(comment.split()))
    text = "".join(f"{one}\n" for one in [*_lines_without(path, [key]), line])
    parse_keyring(text.encode(), str(path))
    return as_saved(path, text)


def add_key(path: Path, key: str, role: Role | None, comment: str) -> Trusted:
    """A key that is there already keeps its role and comment, unless others are given."""
    with locked(path):
        old = _trusted(path).get(key, Trusted("operator", ""))
        new = Trusted(role or old.role, comment or old.comment)
        write_atomically(path, with_key(path, key, *new))
    return new


def remove_key(path: Path, wanted: str) -> str:
    """`wanted` is the key's comment, or its fingerprint or the start of that."""
    with locked(path):
        found = [
            key
            for key, trusted in _trusted(path).items()
            if (wanted and wanted == trusted.comment)
            or (len(wanted) >= _SHORTEST_FINGERPRINT and fingerprint(key).startswith(wanted))
        ]
        if len(found) != 1:
            problem = "names several keys" if found else "names no key"
            raise InputError(f"{wanted} {problem}; give a fingerprint from `scarc trust list`")
        text = "".join(f"{line}\n" for line in _lines_without(path, found))
        write_atomically(path, as_saved(path, text))
    return found[0]


def _trusted(path: Path) -> dict[str, Trusted]:
    return parse_keyring(read_bytes(path, "trust file"), str(path)).keys if path.exists() else {}


def _lines_without(path: Path, keys: Iterable[str]) -> list[str]:
    text = read_text(path).removesuffix("\n") if path.exists() else ""
    lines, unwanted = text.split("\n") if text else [], set(keys)
    return [one for one in lines if one.lstrip()[:1] == "#" or unwanted.isdisjoint(one.split()[:3])]

"""Gives a project starter rules, a key and a bundle. What is there already is never changed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scarc.checker.library import DEFAULT_RULES, load_library
from scarc.errors import TrustError
from scarc.files import locked, write_atomically
from scarc.signing.sign import sign
from scarc.signing.verify import memory_refusal, way_out
from scarc.terminal import counted
from scarc.trust.admission import admit
from scarc.trust.bundle import Bundle, decode_bundle
from scarc.trust.keyring import Keyring, read_keyring
from scarc.trust.keys import keygen
from scarc.trust.locations import DEFAULT_BUNDLE, default_key_path, trust_path
from scarc.trust.memory import recall
from scarc.trust.stored import read_bytes

STARTER_FILE = DEFAULT_RULES / "standard.scar"
STARTER_RULES = """\
// The standard library. `scarc revoke RULE --why TEXT` takes one of its rules out.

import "std/shell"
import "std/git"
import "std/sql"
import "std/files"
import "std/secrets"
import "std/cloud"
import "std/self"
"""


class Step(NamedTuple):
    path: Path
    what: str
    is_new: bool


def initialise(key: Path | None = None, trust: Path | None = None) -> Iterator[Step]:
    """Yields each step as it is done, and ends with a bundle that a hook will accept.

    An existing bundle is not signed again: rules that nobody has signed stay quarantined.
    """
    path = Path(DEFAULT_BUNDLE)
    with locked(path):
        is_new = not os.path.lexists(path)
        if is_new:
            yield from _starter_rules()
            yield from _key(key, trust)
            sign(key=key, trust=trust, lost=recall(path))
        bundle = _admitted(path, read_keyring(trust))
    rules = counted(len(bundle.rules), "signed rule")
    yield Step(path, f"{rules}, generation {bundle.generation}", is_new)


def _admitted(path: Path, keyring: Keyring) -> Bundle:
    data = read_bytes(path, "bundle")
    if why := memory_refusal(recall(path), decode_bundle(data, path, keyring), keyring):
        raise TrustError(f"hooks would refuse {path}: {why}\nhelp: {way_out(path)}")
    return admit(path, data, keyring, remember=True)[0]


def _starter_rules() -> Iterator[Step]:
    rules = load_library().sound().declared if DEFAULT_RULES.exists() else []
    if os.path.lexists(STARTER_FILE) or any(rule.source.is_standard for rule in rules):
        yield Step(DEFAULT_RULES, "your rules", False)
    else:
        write_atomically(STARTER_FILE, STARTER_RULES)
        yield Step(STARTER_FILE, "starter rules: the standard library", True)


def _key(given: Path | None, trust: Path | None) -> Iterator[Step]:
    if not (given or os.environ.get("SCARC_KEY") or default_key_path()):
        yield Step(keygen(trust=trust), "your admin key, with its .pub", True)
        yield Step(Path(trust_path(trust)), "the keys that gates trust", True)

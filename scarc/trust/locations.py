"""Where keys, the trust file and gates' memories are kept. Hooks import this on every call."""

import os
from hashlib import sha256

FilePath = str | os.PathLike[str]

DEFAULT_BUNDLE = "scars.bundle"


def config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", "~/.config")


def state_folder() -> str:
    return _user_folder("XDG_STATE_HOME", "~/.local/state")


def _user_folder(variable: str, default: str) -> str:
    # A relative value would put keys in the project, and the XDG specification says to ignore it.
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "scarc")


def trust_path(given: FilePath | None = None) -> str:
    chosen = given or os.environ.get("SCARC_TRUST")
    return os.fspath(chosen) if chosen else os.path.join(config_folder(), "trust")


def key_path(role: str) -> str:
    return os.path.join(config_folder(), f"{role}.key")


def default_key_path() -> str | None:
    return next(filter(os.path.exists, map(key_path, ("admin", "operator"))), None)


def memory_path(bundle: FilePath) -> str:
    # Links are not followed: pointing the bundle's name elsewhere must not clear the memory.
    name = sha256(os.fsencode(os.path.abspath(bundle))).hexdigest()[:32]
    return os.path.join(state_folder(), "memory", name)


def kept_path(bundle: FilePath) -> str:
    """A copy of the last bundle that was accepted at this path."""
    return memory_path(bundle) + ".bundle"


def cache_folder(bundle: FilePath) -> str:
    return os.path.join(state_folder(), "cache", os.path.basename(memory_path(bundle)))

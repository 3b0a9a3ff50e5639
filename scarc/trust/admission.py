"""From a bundle's file to rules that a gate may enforce: signature, then memory."""

import os

from scarc.collector import collector_paused
from scarc.errors import InputError, TrustError
from scarc.trust.bundle import Bundle, decode_bundle
from scarc.trust.decisions import Memory, accept, memory_of
from scarc.trust.keyring import Keyring, parse_keyring, read_trust_file
from scarc.trust.locations import FilePath, trust_path
from scarc.trust.memory import is_kept, memory_locked, recall, store
from scarc.trust.stored import digest_of, read_bytes


class Refused(TrustError):
    """A sound bundle is older than the remembered one, or lacks its rules."""


@collector_paused()
def open_bundle(path: FilePath, keyring: Keyring) -> Bundle:
    """Verifies a bundle by itself, with no memory."""
    return decode_bundle(read_bytes(path, "bundle"), path, keyring)


@collector_paused()
def admit(
    path: FilePath,
    data: bytes,
    keyring: Keyring,
    *,
    memory: Memory | None = None,
    baseline: FilePath | None = None,
    remember: bool = False,
) -> tuple[Bundle, Memory]:
    """Verifies `data`, read from `path`. With `remember`, the memory on disk must agree too."""
    bundle = decode_bundle(data, path, keyring)
    if baseline is not None:
        # Its key may have been rotated out since. A baseline can only add demands.
        earlier = decode_bundle(read_bytes(baseline, "baseline"), baseline, keyring, bundle.keys)
        memory = memory_of(earlier)._replace(ordinary={})
    if not remember:
        return bundle, _accept(path, memory, bundle, keyring)
    try:
        with memory_locked(path):
            # Another process may have accepted a newer bundle since this one was read.
            if digest_of(latest := read_bytes(path, "bundle")) != bundle.digest:
                bundle = decode_bundle(latest, path, keyring)
            memory = _accept(path, memory, bundle, keyring)
            stored = recall(path, bundle.digest)
            following = _accept(path, stored, bundle, keyring)
            if not (stored and stored.digest == bundle.digest and is_kept(path, bundle.digest)):
                store(path, following, latest)
    except TrustError:
        raise
    except (InputError, OSError) as error:
        raise TrustError(f"the gate cannot keep its memory: {error}") from None
    return bundle, memory


def _accept(path: FilePath, memory: Memory | None, bundle: Bundle, keyring: Keyring) -> Memory:
    try:
        return accept(memory, bundle, keyring.admins)
    except TrustError as refusal:
        raise Refused(f"{path} is refused: {refusal}") from None


class Follower:
    """Follows the bundle at one path from generation to generation. One thread at a time."""

    def __init__(self, bundle: FilePath, trust: FilePath | None, *, remember: bool) -> None:
        # Absolute, so that a later change of folder does not change what is followed.
        self._path = os.path.abspath(bundle)
        self._trust = os.path.abspath(trust_path(trust))
        self._remember = remember
        self._memory: Memory | None = None
        self._accepted: tuple[str, bytes] | None = None

    def advance(self, baseline: FilePath | None = None) -> Bundle | None:
        """The bundle that is there now, or None if it is the last one and still trusted."""
        data, trust = read_bytes(self._path, "bundle"), read_trust_file(self._trust)
        if self._accepted and self._accepted == (digest_of(data), trust):
            return None
        bundle, self._memory = admit(
            self._path,
            data,
            parse_keyring(trust, self._trust),
            memory=self._memory,
            baseline=baseline,
            remember=self._remember,
        )
        earlier, self._accepted = self._accepted, (bundle.digest, trust)
        return None if earlier and earlier[0] == bundle.digest else bundle

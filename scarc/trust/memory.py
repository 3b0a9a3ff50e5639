"""A gate's memory on disk, for hosts that start a new process for every call or session.

The first line is the accepted bundle's digest, so that a hook need read no further. A copy of that
bundle is kept beside it.
"""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from scarc.errors import TrustError
from scarc.files import locked, write_together
from scarc.trust import fields
from scarc.trust.bundle import Bundle, claimed_keys, decode_bundle
from scarc.trust.decisions import Memory, memory_of
from scarc.trust.keyring import Keyring
from scarc.trust.locations import FilePath, cache_folder, kept_path, memory_path
from scarc.trust.revocation import decode_lineages
from scarc.trust.standing import read_standing
from scarc.trust.stored import digest_of, read_bytes, remembered_digest

_FORMAT = 1


def memory_locked(bundle: FilePath) -> AbstractContextManager[None]:
    return locked(Path(memory_path(bundle)))


def recall(bundle: FilePath, offered: str = "") -> Memory | None:
    """A damaged memory is an error. Taken for an empty one, it would accept any bundle.

    The L0 and L1 rules come from the kept copy, which is not opened if `offered` is its digest.
    """
    path = memory_path(bundle)
    if not os.path.lexists(path):
        return None
    memory = _read(path)[1]
    kept = kept_bundle(bundle) if offered != memory.digest else None
    return memory._replace(ordinary=memory_of(kept).ordinary) if kept else memory


def kept_bundle(bundle: FilePath) -> Bundle | None:
    """The last bundle accepted at this path. The memory's digest vouches for it, and no key."""
    path = kept_path(bundle)
    with suppress(TrustError):
        if digest_of(data := read_bytes(path, "bundle")) == remembered_digest(bundle):
            return decode_bundle(data, path, Keyring(path, {}), claimed_keys(data))
    return None


def is_kept(bundle: FilePath, digest: str) -> bool:
    with suppress(TrustError):
        return digest_of(read_bytes(kept_path(bundle), "bundle")) == digest
    return False


def remembered_paths() -> list[str]:
    """Of all bundles for which this user has a sound memory."""
    paths = []
    for file in Path(memory_path("")).parent.glob("[0-9a-f]" * 32):
        with suppress(TrustError):
            paths.append(_read(str(file))[0])
    return paths


def _read(path: str) -> tuple[str, Memory]:
    digest, _, body = read_bytes(path, "gate's memory").partition(b"\n")
    try:
        names = "format", "bundle", "generation", "lineages", "rules"
        version, bundle, generation, lineages, rules = fields.record(
            fields.parse(body), "it", *names
        )
        fields.integer(version, "format", _FORMAT, _FORMAT)
        return str(bundle), Memory(
            fields.hexadecimal(digest.decode(), 64, "digest"),
            fields.integer(generation, "generation"),
            frozenset(decode_lineages(lineages)),
            {
                fields.typed(identity, str, "id"): (str(name), read_standing(risk, mode))
                for identity, name, risk, mode in fields.rows(rules, 4, "rules")
            },
            {},
        )
    except ValueError as error:
        raise TrustError(f"the gate's memory {path} is damaged: {error}") from None


def store(bundle: FilePath, memory: Memory, data: bytes | None) -> None:
    """`data` is the copy to keep. Nothing is left of earlier bundles, whose text may be purged."""
    body = {
        "format": _FORMAT,
        "bundle": os.path.abspath(bundle),
        "generation": memory.generation,
        "lineages": sorted(memory.lineages),
        "rules": [[key, name, *standing] for key, (name, standing) in memory.protected.items()],
    }
    kept = Path(kept_path(bundle))
    contents: dict[Path, str | bytes] = {kept: data} if data else {}
    contents[Path(memory_path(bundle))] = f"{memory.digest}\n{fields.compact(body)}\n"
    write_together(contents, dict.fromkeys(contents, 0o600))
    for stale in [*Path(cache_folder(bundle)).glob("[!.]*"), *([] if data else [kept])]:
        with suppress(OSError):  # another process came first
            stale.unlink()

"""A gate's memory on disk, for hosts that start a new process for every call or session.

The first line is the accepted bundle's digest, so that a hook need read no further.
"""

import os
from pathlib import Path

from scarc.errors import TrustError
from scarc.files import write_atomically
from scarc.trust import fields
from scarc.trust.decisions import Memory
from scarc.trust.locations import FilePath, memory_path
from scarc.trust.revocation import decode_lineages
from scarc.trust.standing import read_standing
from scarc.trust.stored import read_bytes

_FORMAT = 1


def recall(bundle: FilePath) -> Memory | None:
    """A damaged memory is an error. Taken for an empty one, it would accept any bundle."""
    path = memory_path(bundle)
    if not os.path.lexists(path):
        return None
    digest, _, body = read_bytes(path, "gate's memory").partition(b"\n")
    try:
        names = "format", "bundle", "generation", "lineages", "rules"
        version, _, generation, lineages, rules = fields.record(fields.parse(body), "it", *names)
        fields.integer(version, "format", _FORMAT, _FORMAT)
        return Memory(
            fields.hexadecimal(digest.decode(), 64, "digest"),
            fields.integer(generation, "generation"),
            frozenset(decode_lineages(lineages)),
            {
                fields.typed(identity, str, "id"): (str(name), read_standing(risk, mode))
                for identity, name, risk, mode in fields.rows(rules, 4, "rules")
            },
        )
    except ValueError as error:
        raise TrustError(f"the gate's memory {path} is damaged: {error}") from None


def store(bundle: FilePath, memory: Memory) -> None:
    body = {
        "format": _FORMAT,
        "bundle": os.path.abspath(bundle),
        "generation": memory.generation,
        "lineages": sorted(memory.lineages),
        "rules": [[key, name, *standing] for key, (name, standing) in memory.protected.items()],
    }
    text = f"{memory.digest}\n{fields.compact(body)}\n"
    write_atomically(Path(memory_path(bundle)), text, mode=0o600)

"""What a hook enforces when git has put an unusable bundle in place of the one that it accepted."""

import os
import shlex
from typing import NamedTuple

from scarc.errors import TrustError
from scarc.trust.admission import Refused, admit
from scarc.trust.bundle import Bundle
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import FilePath, kept_path, memory_path
from scarc.trust.memory import kept_bundle, memory_locked
from scarc.trust.stored import read_bytes


class InForce(NamedTuple):
    """`notice` is empty if `bundle` is the file's. Else it is one line for the user."""

    bundle: Bundle
    notice: str = ""


def bundle_in_force(path: FilePath, trust: FilePath | None = None) -> InForce:
    """The bundle at `path`, or else the last one that was accepted there.

    Raises the file's TrustError only if none ever was. As with `Gate.reload`, the last one stays
    in force whatever has become of the trust file.
    """
    try:
        data = read_bytes(path, "bundle")
        return InForce(admit(path, data, read_keyring(trust), remember=True)[0])
    except TrustError as fault:
        if not os.path.lexists(memory_path(path)):
            raise
        with memory_locked(path):
            last = kept_bundle(path)
        if last is None:
            raise
        notice = f"scarc goes on enforcing generation {last.generation}: {fault}"
        return InForce(last, " ".join(f"{notice}{_way_forward(path, fault)}.".splitlines()))


def _way_forward(path: FilePath, fault: TrustError) -> str:
    """Every other fault says what to do already."""
    kept = shlex.quote(kept_path(path))
    if not os.path.lexists(path):
        return f"; merge the branch that has it, or run `cp {kept} {shlex.quote(os.fspath(path))}`"
    if isinstance(fault, Refused):
        return (
            "; before you change rules here, merge the branch that has the newer ones, "
            f"or run `scarc sign --merge {kept}`"
        )
    return ""

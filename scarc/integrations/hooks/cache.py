"""One tool's rules, ready to run, kept on disk from one call of a hook to the next."""

import marshal
import os
import sys
from contextlib import ExitStack, suppress

from scarc import __version__
from scarc.errors import ScarcError
from scarc.gate import matcher
from scarc.gate.matcher import Matcher
from scarc.trust.locations import cache_folder
from scarc.trust.stored import digest_of, read_bytes, remembered_digest

_MOST_TOOLS = 256
_SEAL_LENGTH = 64


def matchers_for(names: tuple[str, ...], bundle: str, trust: str) -> tuple[int, dict[str, Matcher]]:
    """The bundle's generation, and a matcher for a tool's first name and each other that has rules.

    Both files are read and hashed every time, so a change to either takes effect at once.
    """
    data = read_bytes(bundle, "bundle")
    keys = read_bytes(trust, "trust file")
    digest = digest_of(data)
    # A reinstall from a git URL changes the code and may keep the version.
    code = __version__, sys.hexversion, os.stat(matcher.__file__).st_mtime_ns
    origin = ascii((digest_of(keys), code, names))
    folder = cache_folder(bundle)
    path = os.path.join(folder, digest_of(ascii(names).encode())[:32])

    def cached() -> bytes | None:
        # An older bundle that is put back must meet the memory, whatever the cache holds.
        return _read(path, digest + origin) if remembered_digest(bundle) == digest else None

    if (stored := cached()) is None:
        with _turn_to_fill(path):
            if (stored := cached()) is None:
                accepted, stored = _verified(names, bundle, data, trust, keys)
                _write(path, _seal(accepted + origin, stored) + stored)
    generation, snapshots = marshal.loads(stored)
    return generation, {name: Matcher.restore(snapshot) for name, snapshot in snapshots.items()}


def _turn_to_fill(path: str) -> ExitStack:
    """Hooks that start together wait for the first, and do not each verify the bundle."""
    import fcntl

    turn = ExitStack()
    folder, name = os.path.split(path)
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        file = os.open(f"{folder}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
        turn.callback(os.close, file)
        fcntl.lockf(file, fcntl.LOCK_EX, 1, int(name[:7], 16))  # a byte for each tool
    return turn


def _verified(
    names: tuple[str, ...], path: str, data: bytes, trust: str, keys: bytes
) -> tuple[str, bytes]:
    """The digest is of the bundle that was accepted: `sign` may have replaced `data` by then."""
    from scarc.rules.evaluator import applies
    from scarc.trust.admission import admit
    from scarc.trust.keyring import parse_keyring

    bundle, _ = admit(path, data, parse_keyring(keys, trust), remember=True)
    snapshots = {
        names[0]: Matcher(bundle.rules, bundle.generation, bundle.digest).snapshot(names[0])
    }
    for name in names[1:]:
        rules = [r for r in bundle.rules if applies(r, name) and not applies(r, names[0])]
        if rules:
            snapshots[name] = Matcher(rules, bundle.generation, bundle.digest).snapshot(name)
    return bundle.digest, marshal.dumps((bundle.generation, snapshots))


def _seal(origin: str, stored: bytes) -> bytes:
    """It fits neither a damaged file, nor one that was made from anything else."""
    return digest_of(origin.encode() + stored).encode()


def _read(path: str, origin: str) -> bytes | None:
    with suppress(OSError), open(path, "rb") as stream:
        seal, stored = stream.read(_SEAL_LENGTH), stream.read()
        if seal == _seal(origin, stored):
            return stored
    return None


def _write(path: str, content: bytes) -> None:
    from pathlib import Path

    from scarc.files import write_atomically

    with suppress(OSError, ScarcError):  # without a cache, a hook is only slower
        write_atomically(Path(path), content, 0o600)
        files = sorted(Path(path).parent.iterdir(), key=os.path.getmtime)
        for oldest in files[:-_MOST_TOOLS]:  # a model can make up tools without end
            oldest.unlink()

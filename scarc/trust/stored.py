"""Bundles and trust files as bytes: all that a hook needs to see that nothing has changed."""

from hashlib import sha256

from scarc.errors import InputError, TrustError
from scarc.trust.locations import FilePath, memory_path

MAX_BYTES = 256 * 1024 * 1024


class Unreadable(TrustError, InputError):
    """A file that trust rests on is missing, or is not a file of its kind."""

    exit_code = InputError.exit_code


def read_bytes(path: FilePath, what: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable(f"cannot read the {what} {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise Unreadable(f"the {what} {path} is past the limit of {MAX_BYTES >> 20} MiB")
    return data


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def remembered_digest(bundle: FilePath) -> str | None:
    """The digest of the bundle that the memory on disk last accepted at this path."""
    try:
        with open(memory_path(bundle), "rb") as stream:
            return stream.read(64).decode("latin-1")
    except OSError:
        return None

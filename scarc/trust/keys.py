"""Private keys in OpenSSH's format: making one, finding one and reading one."""

import getpass
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from nacl.signing import SigningKey

from scarc.errors import InputError, ScarcError
from scarc.files import locked, read_text, write_together
from scarc.trust.envelope import Signer
from scarc.trust.keyring import KEY_TYPE, ROLES, Role, public_key
from scarc.trust.locations import FilePath, default_key_path, key_path, trust_path
from scarc.trust.trust_file import with_key

AskPassphrase = Callable[[str], str]

_BEGIN = "-----BEGIN OPENSSH PRIVATE KEY-----"


def keygen(
    path: FilePath | None = None, role: Role = "admin", trust: FilePath | None = None
) -> Path:
    """Writes a new key and its `.pub`, and adds it to the trust file. Never overwrites."""
    if role not in ROLES:
        raise InputError("the role must be `admin` or `operator`")
    private = Path(path or key_path(role))
    public, trusted = Path(f"{private}.pub"), Path(trust_path(trust))
    if trusted.resolve() in (private.resolve(), public.resolve()):
        raise InputError(f"{trusted} cannot be both the key and the trust file")
    secret = Ed25519PrivateKey.generate()
    key, comment = signer_for(secret.private_bytes_raw()).key, _owner()
    pem = secret.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    with locked(private, trusted):
        for file in filter(os.path.lexists, (private, public)):
            raise ScarcError(f"{file} exists, and a key is never overwritten; name another with -o")
        contents: dict[Path, str | bytes] = {
            private: pem,
            public: f"{KEY_TYPE} {key} {comment}\n",
            trusted: with_key(trusted, key, role, comment),
        }
        write_together(contents, modes={private: 0o600})
    return private


def _owner() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return "".join(f"{getpass.getuser()}@{socket.gethostname()}".split())
    return "scarc"


def signer_for(seed: bytes) -> Signer:
    key = SigningKey(seed)
    return Signer(public_key(bytes(key.verify_key)), lambda message: key.sign(message).signature)


def load_signer(path: FilePath | None = None, ask: AskPassphrase | None = None) -> Signer:
    """The key at `path`; else the one that SCARC_KEY holds or names; else the user's own."""
    given = os.environ.get("SCARC_KEY", "")
    # What may be a key, however mangled, is never treated as a path: errors would print it.
    if path is None and given and not os.path.exists(given):
        if _BEGIN not in given:
            raise InputError("SCARC_KEY is neither an OpenSSH private key nor the path of a file")
        return _read_key(given.replace("\\n", "\n"), "SCARC_KEY", ask)
    chosen = path or given or default_key_path()
    if chosen is None:
        raise InputError("there is no key; make one with `scarc keygen`, or give --key")
    if _BEGIN in os.fspath(chosen):
        raise InputError("a key is given by its path; put the key itself in SCARC_KEY")
    return _read_key(read_text(Path(chosen)), os.fspath(chosen), ask)


def _read_key(text: str, name: str, ask: AskPassphrase | None) -> Signer:
    if _BEGIN not in text:
        if KEY_TYPE in text:
            raise InputError(f"{name} is a public key; give the private one")
        raise InputError(f"{name} is not an OpenSSH private key; `scarc keygen` makes one")
    try:
        secret = serialization.load_ssh_private_key(text.encode(), None)
    except TypeError:  # it is encrypted
        try:
            secret = serialization.load_ssh_private_key(text.encode(), _passphrase(name, ask))
        except (TypeError, ValueError):
            raise InputError(f"the passphrase for {name} is wrong") from None
        except UnsupportedAlgorithm as error:
            raise InputError(f"cannot read {name}: {error}") from None
    except (ValueError, UnsupportedAlgorithm) as error:
        raise InputError(f"cannot read the key {name}: {error}") from None
    if not isinstance(secret, Ed25519PrivateKey):
        raise InputError(f"{name} is not an Ed25519 key; use `ssh-keygen -t ed25519`")
    return signer_for(secret.private_bytes_raw())


def _passphrase(name: str, ask: AskPassphrase | None) -> bytes:
    if given := os.environ.get("SCARC_PASSPHRASE"):
        return os.fsencode(given)
    if ask is None:
        raise InputError(f"{name} has a passphrase; set SCARC_PASSPHRASE, or use a terminal")
    return os.fsencode(ask(name))

"""What the hooks of one session leave for each other: who answers, and what the user was told."""

import json
import os
import time
from contextlib import suppress

from scarc.integrations.hooks.hosts import Host
from scarc.trust.locations import state_folder
from scarc.trust.stored import digest_of

_KEPT_SECONDS = 7 * 24 * 3600


def is_new(session: str, notice: str) -> bool:
    """True once in a session, or every time if that cannot be remembered."""
    try:
        _write(_path(session, notice), b"", "xb")
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True


def is_outranked(session: str, sender: Host, owner: Host, is_global: bool, root: str) -> bool:
    """Whether another hook answers this session's events. If not, this one says that it does.

    The sender's own hook goes before that of another `owner`, and a project's before the user's.
    Hosts skip hooks that are not trusted, so settings alone prove nothing. The other hook must
    have run in this session, under the settings that are there now.
    """
    if not session:
        return False
    ranked = [(sender, False), (sender, True), (owner, False), (owner, True)]
    own = ranked.index((owner, is_global))
    for rank, (host, _) in enumerate(ranked[: own + 1]):
        with suppress(OSError), open(_path(session, rank), "rb") as stream:
            mark = stream.read()
            if mark == _mark(host, os.fsdecode(mark.partition(b" ")[2])):
                return rank < own
    with suppress(OSError):
        _write(_path(session, own), _mark(owner, root), "wb")
    return False


def _mark(host: Host, root: str) -> bytes:
    hooks = []
    for name in (host.settings, host.personal_settings, host.user_settings()):
        with (
            suppress(OSError, ValueError, AttributeError),
            open(os.path.join(root, name), "rb") as stream,
        ):
            hooks.append(json.load(stream).get("hooks"))
    return os.fsencode(f"{digest_of(ascii(hooks).encode())} {root}")


def _path(*key: object) -> str:
    return os.path.join(state_folder(), "sessions", digest_of(ascii(key).encode())[:32])


def _write(path: str, content: bytes, mode: str) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    with open(path, mode) as stream:
        stream.write(content)
    with suppress(OSError), os.scandir(folder) as marks:
        for old in marks:
            if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                os.unlink(old)

"""A bundle at a URL, and its copy in a file. The signature is what is trusted, not the server."""

import os
import shutil
import tempfile
import weakref
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from scarc.errors import InputError, TrustError
from scarc.files import write_atomically
from scarc.trust.locations import state_folder
from scarc.trust.stored import MAX_BYTES, digest_of

TIMEOUT_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Download:
    """A bundle's URL and its copy. `name` is the URL without its query, which may hold a token."""

    def __init__(self, url: str, *, is_kept: bool) -> None:
        """With `is_kept` the file has a lasting place, by which a gate's memory knows it."""
        parts = urlsplit(url)
        if parts.username or parts.password:
            raise InputError("a bundle's URL takes no user or password; use a signed URL")
        self.name = parts._replace(query="", fragment="").geturl()
        if parts.scheme != "https" and parts.hostname not in _LOOPBACK:
            raise InputError(f"{self.name} is not HTTPS, so anyone on the way could hold it back")
        self._url, self._tag = url, ""
        if is_kept:
            folder = os.path.join(state_folder(), "downloads")
        else:
            folder = tempfile.mkdtemp(prefix="scarc-")
            weakref.finalize(self, _remove, folder, os.getpid())
        self.file = os.path.join(folder, f"{digest_of(self.name.encode())[:32]}.bundle")

    def refresh(self) -> None:
        """Raises TrustError."""
        headers = {"If-None-Match": self._tag} if self._tag and os.path.exists(self.file) else {}
        try:
            with urlopen(Request(self._url, headers=headers), timeout=TIMEOUT_SECONDS) as answer:
                # One byte more than the limit, so that the reader names it.
                data, tag = answer.read(MAX_BYTES + 1), answer.headers.get("ETag", "")
        except HTTPError as error:
            if error.code == 304:
                return
            raise TrustError(f"{self.name} answered {error.code}") from None
        except (OSError, HTTPException, ValueError) as error:
            why = getattr(error, "reason", None) or type(error).__name__
            raise TrustError(f"{self.name} cannot be fetched: {why}") from None
        write_atomically(Path(self.file), data, 0o600)
        self._tag = tag


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child shares the folder
        shutil.rmtree(folder, ignore_errors=True)

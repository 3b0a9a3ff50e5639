"""What a command inherits from its pipeline, its compound statement and its wrappers."""

from __future__ import annotations

from collections.abc import Iterable

from scarc.rules.limits import MAX_INHERITED, LimitExceeded
from scarc.rules.values import SharedList

NOTHING: list[str] = []  # shared by every field that is empty, and never changed
_TERMINAL = ("/dev/stdout", "/dev/stderr", "/dev/tty")


class Setting:
    """It is never changed once a command has it."""

    upstream = writes = overwrites = reads = via = env = variables = NOTHING
    stdin: str | None = None
    shown = True
    is_tested = False  # a failure here does not end a script that has `set -e`
    depth = 0

    def copy(self) -> Setting:
        setting = Setting()
        vars(setting).update(vars(self))
        return setting

    def deeper(self) -> Setting:
        setting = self.copy()
        setting.depth += 1
        return setting

    def redirected(self, redirections: list[tuple[str, str, str]]) -> Setting:
        setting = self.copy()
        writes = [file for _, operator, file in redirections if ">" in operator]
        emptied = [
            file for _, operator, file in redirections if operator in (">", ">|", "&>", ">&")
        ]
        reads = [file for _, operator, file in redirections if "<" in operator]
        setting.writes = extended(self.writes, writes)
        setting.overwrites = extended(
            self.overwrites, (one for one in emptied if one != "/dev/null")
        )
        setting.reads = extended(self.reads, reads)
        setting.shown = self.shown and not hides_output(redirections)
        return setting


def hides_output(redirections: list[tuple[str, str, str]]) -> bool:
    return any(
        descriptor in ("", "1") and ">" in operator and file not in _TERMINAL
        for descriptor, operator, file in redirections
    )


def extended(inherited: list[str], more: Iterable[str]) -> list[str]:
    """Many commands may inherit the result, so it is shared and its length is bounded."""
    names = [*inherited, *more]
    if len(names) == len(inherited):
        return inherited
    # One name in two folders is two files.
    names = SharedList({(name, getattr(name, "folder", "")): name for name in names}.values())
    if len(names) > MAX_INHERITED:
        limit = f"the limit of {MAX_INHERITED:,}"
        raise LimitExceeded(f"a command's pipeline or redirections are past {limit} names")
    return names

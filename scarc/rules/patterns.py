"""`matches`, `like` and tool patterns, all lowered to RE2 here and nowhere else."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from scarc.rules.limits import MAX_PATTERN_LENGTH

_GLOB_PARTS = re.compile(r"(?:^|(?<=/))\*\*+/|/\*\*+\Z|\*\*+|.", re.DOTALL)
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


class PatternError(ValueError):
    """RE2 does not accept a pattern."""


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def glob_regex(glob: str, folder: str = "") -> str:
    """The pattern for a glob, which may follow a `folder` that is taken literally."""
    parts = [_glob_part(part) for part in _GLOB_PARTS.findall(glob)]
    return f"^{escape(folder)}{''.join(parts)}$"


def _glob_part(part: str) -> str:
    if len(part) == 1:
        return {"*": "[^/]*", "?": "[^/]"}.get(part) or escape(part)
    if part.endswith("/"):
        return "(?:.*/)?"
    return "(?:/.*)?" if part.startswith("/") else ".*"


def tool_regex(pattern: str) -> str:
    return "^" + ".*".join(map(escape, pattern.split("*"))) + "$"


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def re2_options() -> Any:
    import re2

    options = re2.Options()
    options.dot_nl = True
    options.never_capture = True
    options.log_errors = False
    return options


@lru_cache(maxsize=4096)
def searcher(regex: str) -> Callable[[str], bool]:
    """Whether a text holds a match. Raises PatternError."""
    import re2

    try:
        search = re2.compile(utf8(regex), re2_options()).search
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace")) from None
    return lambda text: search(text.encode("utf-8", "surrogatepass")) is not None


def pattern_problem(pattern: str, *, is_regex: bool) -> str | None:
    if len(pattern) > MAX_PATTERN_LENGTH:
        return f"the pattern is past the limit of {MAX_PATTERN_LENGTH:,} characters"
    try:
        if is_regex:
            searcher(pattern)
    except PatternError as error:
        return f"RE2 cannot read the pattern: {error}"
    return None


def tool_matches(pattern: str, tool: str) -> bool:
    if not all(piece in tool for piece in pattern.split("*")):
        return False  # without compiling each of a library's patterns
    return pattern == "*" or searcher(tool_regex(pattern))(tool)

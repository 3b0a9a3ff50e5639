"""Did you mean…"""

import difflib
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice

from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem

_LISTED = 8
_COMPARED = 500
_SHORTEST = 4  # letters, below which any two names are near
_LONGEST = 200
_SEPARATORS = re.compile(r"[-_. ]")


def unknown(
    code: str,
    node: tree.Node,
    message: str,
    written: str,
    known: Iterable[str],
    spell: Callable[[str], str] = str,
    otherwise: str = "",
) -> Problem:
    """A problem with a name that is none of those `known`. `spell` gives a name's source text."""
    names = tuple(islice(known, _COMPARED))
    if (close := _closest(written, names)) is not None:
        meant = spell(close)
        fix = Fix(f"Change to `{meant}`", node.start, node.end, meant)
        return Problem(code, node.start, node.end, message, f"did you mean `{meant}`?", fix=fix)
    listed = [f"`{spell(name)}`" for name in names[:_LISTED]] + ["…"] * (len(names) > _LISTED)
    advice = otherwise or ("use one of " + ", ".join(listed) if names else "remove it")
    return Problem(code, node.start, node.end, message, advice)


def mistyped(written: str, known: Iterable[str]) -> str | None:
    """The name that is one slip away, for where the written one may also be right."""
    plain = _plain(written)
    return next((one for one in known if one != written and _is_slip(plain, _plain(one))), None)


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return _SEPARATORS.sub("", name.lower())


def _is_slip(one: str, other: str) -> bool:
    """A letter more, less or different, or two swapped. Numbered names differ on purpose."""
    if abs(len(one) - len(other)) > 1 or not _SHORTEST <= max(len(one), len(other)) <= _LONGEST:
        return one == other
    while one and one[0] == other[:1]:
        one, other = one[1:], other[1:]
    while one and one[-1] == other[-1:]:
        one, other = one[:-1], other[:-1]
    is_swap = len(one) == 2 and one == other[::-1]
    return (is_swap or max(len(one), len(other)) <= 1) and not re.search(r"\d", one + other)


@lru_cache(maxsize=256)  # a let that is renamed is unknown in every rule that uses it
def _closest(written: str, names: tuple[str, ...]) -> str | None:
    by_case = {name.lower(): name for name in names}
    close = difflib.get_close_matches(written.lower(), by_case, 1)
    return by_case[close[0]] if close else None

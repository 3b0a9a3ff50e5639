"""Did you mean…"""

import difflib
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice

from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem

_LISTED = 8
_COMPARED = 500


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


@lru_cache(maxsize=256)  # a let that is renamed is unknown in every rule that uses it
def _closest(written: str, names: tuple[str, ...]) -> str | None:
    by_case = {name.lower(): name for name in names}
    close = difflib.get_close_matches(written.lower(), by_case, 1)
    return by_case[close[0]] if close else None

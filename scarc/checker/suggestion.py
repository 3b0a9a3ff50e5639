"""Did you mean…"""

import difflib
from collections.abc import Callable, Iterable

from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem

_LISTED = 8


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
    by_case = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(written.lower(), by_case, 1):
        meant = spell(by_case[close[0]])
        fix = Fix(f"Change to `{meant}`", node.start, node.end, meant)
        return Problem(code, node.start, node.end, message, f"did you mean `{meant}`?", fix=fix)
    names = [f"`{spell(name)}`" for name in by_case.values()]
    listing = "use one of " + ", ".join(names[:_LISTED]) + (", …" if names[_LISTED:] else "")
    return Problem(
        code, node.start, node.end, message, otherwise or (listing if names else "remove it")
    )

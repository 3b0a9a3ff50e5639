"""Names of rules or tools, as a message lists them."""

from collections.abc import Sequence

_NAMES_SHOWN = 5


def listed_names(names: Sequence[str]) -> str:
    shown = [f"`{name}`" for name in names[:_NAMES_SHOWN]]
    shown += [f"{len(names) - len(shown):,} more"] * (len(names) > len(shown))
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))

"""The two bundles in a file that git left with a merge conflict."""

import re

_OPENING = re.compile(rb"^<{7,}", re.MULTILINE)


def conflict_sides(data: bytes) -> tuple[bytes, bytes] | None:
    """The common ancestor, which the styles `diff3` and `zdiff3` add, is left out."""
    opening = _OPENING.search(data)
    if opening is None:
        return None
    ours: list[bytes] = []
    theirs: list[bytes] = []
    # A conflict inside the ancestor has longer markers.
    marker = re.compile(rb"([<|=>])\1{%d}(?!\1)" % (len(opening[0]) - 1))
    after = {b"<": [ours], b"|": [], b"=": [theirs], b">": [ours, theirs]}
    sides = [ours, theirs]
    for line in data.splitlines(keepends=True):
        if found := marker.match(line):
            sides = after[found[1]]
        else:
            for side in sides:
                side.append(line)
    return b"".join(ours), b"".join(theirs)

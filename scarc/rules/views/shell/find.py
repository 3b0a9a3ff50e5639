"""Which files `find` finds, as globs. Tests other than of names are taken to pass."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice, pairwise, product
from string import printable

from scarc.rules.views.path import Pathspec, Word, placed

_NAMES = ("-name", "-iname")
_PATHS = ("-path", "-ipath", "-wholename")
_DELETERS = frozenset({"rm", "shred"})
_RUNS = ("-exec", "-execdir")
_HOLDS_NOTHING = re.compile(r"(?<!! )(?<!-not )(?:-empty|-type l|-size 0c?|-type d -delete)\b")
_MOST_GLOBS = 100
_LONGEST_PATTERN = 255
_CHARACTERS = [one for one in printable if one not in "*?/\\"]


def found_files(args: list[str], starts: list[str], folder: str) -> list[str]:
    """There are none if no name or path narrows the search, or it finds nothing with content."""
    end = next((at for at, word in enumerate(args) if word in _RUNS), len(args))
    tests, programs = args[:end], [word.rpartition("/")[2] for word in args[end + 1 : end + 3]]
    if programs and _DELETERS.isdisjoint(programs):
        return []  # another program picks among them
    line = " ".join(tests)
    if _HOLDS_NOTHING.search(line) and "-o" not in tests:
        return []
    pruned = [at for at, pair in enumerate(pairwise(tests), 2) if pair == ("-prune", "-o")]
    tests = tests[max(pruned, default=0) :]  # what comes before is left out of the search
    names, paths = _patterns(tests, _NAMES), _patterns(tests, _PATHS)
    if names and paths and "-o" not in tests and paths[0].endswith("/*"):
        names, paths = [], [f"{paths[0]}/{names[0]}"]
    depth = "" if "-maxdepth 1 " in f"{line} " else "**/"
    globs: list[tuple[str, type[Word]]] = []
    for start in (start.rstrip("/") for start in starts):
        if len(globs) >= _MOST_GLOBS:
            break
        globs += [(f"{start}/{depth}{name}", Word) for name in names]
        globs += [(f"{start}/{path}" if path[:1] == "*" else path, Pathspec) for path in paths]
    return [placed(glob, folder, kind) for glob, kind in globs[:_MOST_GLOBS]]


def _patterns(tests: list[str], options: tuple[str, ...]) -> list[str]:
    """Those that a file must match, and so none that is negated, alone or in a group."""
    found: list[str] = []
    negated_depth = 0
    for before, word, pattern in zip(["", *tests], tests, tests[1:], strict=False):
        is_negated = negated_depth or before in ("!", "-not")
        if word == "(" and is_negated:
            negated_depth += 1
        elif word == ")" and negated_depth:
            negated_depth -= 1
        elif word in options and not is_negated and len(pattern) <= _LONGEST_PATTERN:
            found += islice(_without_classes(pattern), _MOST_GLOBS - len(found))
            if len(found) == _MOST_GLOBS:
                break
    return found


def _without_classes(pattern: str) -> Iterator[str]:
    """`*.[oa]` is `*.o` and `*.a`, since a rule's globs have no classes."""
    parts = re.split(r"(\[[^\]]{1,40}\])", pattern)
    choices = [_members(part) if at % 2 else [part] for at, part in enumerate(parts)]
    return map("".join, product(*choices))


def _members(brackets: str) -> list[str]:
    return [one for one in _CHARACTERS if fnmatchcase(one, brackets)] or ["?"]

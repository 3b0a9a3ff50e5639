"""The `path` view, and the same resolution for what a path is compared with."""

import re
from functools import lru_cache

from scarc.rules.limits import MAX_PATTERN_LENGTH
from scarc.rules.patterns import glob_regex, searcher

_ROOT = re.compile(r"/|[A-Za-z]:(?:/|\Z)")
_PLAIN = re.compile(r"/?[^/\\.~][^/\\:]*+(?:/[^/\\.][^/\\]*+)*+")  # has nothing to resolve


class Word(str):
    """A word of a shell command. As a path, it starts from the folder that the command runs in."""

    __slots__ = ("folder",)
    folder: str


class Pathspec(Word):
    """A word for git, in which `*` matches `/` too."""

    __slots__ = ()


class Wildcards(str):
    """The path of a Word that has a `*`. It stands for the paths that match `glob`."""

    __slots__ = ("glob",)
    glob: str


def placed(text: str, folder: str, kind: type[Word] = Word) -> str:
    """The text as a Word, where that makes a difference. `.` is `$cwd`."""
    if folder == "." and text[:1] != "$" and "*" not in text:
        return text
    word = kind(text)
    word.folder = folder
    return word


def in_folder(text: str, folder: str) -> str:
    """A shell's word as a path from `$cwd`, with `$HOME` and `$PWD` read."""
    first, slash, rest = text.partition("/")
    if first in ("$HOME", "${HOME}"):
        return f"~{slash}{rest}"
    if first in ("$PWD", "${PWD}"):
        return f".{slash}{rest}"
    is_rooted = first == "~" or _ROOT.match(text.replace("\\", "/"))
    return text if is_rooted or folder == "." else f"{folder.rstrip('/')}/{text}"


def resolve(path: str, cwd: str, home: str) -> str:
    if isinstance(path, Word):
        return _resolve_word(path, cwd, home)
    if _PLAIN.fullmatch(path):
        return path if path[0] == "/" else _prefix(cwd, home) + path
    root, inherited, own = _segments(path, cwd, home)
    return root + "/".join(inherited + own)


def _resolve_word(word: Word, cwd: str, home: str) -> str:
    path = resolve(in_folder(str(word), word.folder), cwd, home)
    if "*" not in word:
        return path
    paths = Wildcards(path)
    paths.glob = re.sub(r"\*+", "**", path) if type(word) is Pathspec else path
    return paths


@lru_cache(maxsize=64)
def _prefix(cwd: str, home: str) -> str:
    return resolve(".", cwd, home).removesuffix("/") + "/"


def depends_on_context(operand: str) -> bool:
    return not (operand.startswith("**") or _ROOT.match(operand.replace("\\", "/")))


def resolve_operand(operand: str, cwd: str, home: str) -> str:
    return operand if operand.startswith("**") else resolve(str(operand), cwd, home)


@lru_cache(maxsize=4096)
def path_glob_regex(glob: str, cwd: str, home: str) -> str:
    """A `*` in the name of `cwd` or `home` is no wildcard."""
    if glob.startswith("**"):
        return glob_regex(glob)
    root, inherited, own = _segments(glob, cwd, home)
    if not inherited:
        return glob_regex(root + "/".join(own))
    return glob_regex("".join(f"/{segment}" for segment in own), root + "/".join(inherited))


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith("/") else folder + "/")


def is_under_any(path: str, folders: str) -> bool:
    """`is_under`, where the folder may come from a shell's word with wildcards."""
    if type(folders) is Wildcards and len(folders) <= MAX_PATTERN_LENGTH // 10:
        return searcher(glob_regex(folders.glob + "/**"))(path)
    return is_under(path, folders)


def _segments(path: str, cwd: str, home: str) -> tuple[str, list[str], list[str]]:
    """The root, the segments that come from the context, and the path's own."""
    path = path.replace("\\", "/")
    inherited: list[str] = []
    if rooted := _ROOT.match(path):
        root, path = rooted[0].rstrip("/") + "/", path[rooted.end() :]
    elif path == "~" or path.startswith("~/"):
        root, _, inherited = _segments(home, "/", "/")
        path = path[1:]
    else:
        root, above, below = _segments(cwd, "/", home)
        inherited = above + below
    own: list[str] = []
    for segment in path.split("/"):
        if segment == "..":
            del (own or inherited)[-1:]
        elif segment and segment != ".":
            own.append(segment)
    return root, inherited, own

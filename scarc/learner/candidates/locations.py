"""Tests on where a call reaches: paths, hosts and mail domains."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import partial

from scarc.learner.candidates import allowed, text, values
from scarc.learner.candidates.candidate import Candidate, Place, Pool
from scarc.learner.candidates.knowledge import FORMATS, WORDS
from scarc.learner.candidates.table import Keys, as_written
from scarc.learner.failures.causes import Cause
from scarc.learner.weights import once
from scarc.rules.model import Move, Not, Predicate, Test, all_of, any_of
from scarc.rules.views import text_reader
from scarc.rules.views.path import is_under, resolve

ADDRESS = re.compile(r"[^\s@]+@[\w-]+(?:\.[\w-]+)+")
_MOST_ROOTS = 4
_DEEPEST = 8
_TEMPLATE = r"\.(example|sample|template)$"
_PUBLIC = ".well-known"  # RFC 8615


def path(pool: Pool, place: Place, written: str) -> None:
    resolved = as_written(resolve(written, *pool.anchor.reading.folders))
    place = place.then(Move.PATH)
    parts_of(pool, place, resolved, written)
    for depth, key in enumerate(_folders(resolved)):
        kind = "folder" if key != resolved or written.endswith("/") else "path"
        text.part(
            pool, place, written, _FOLDER_AT[depth], key, Test(place.subject, "under", key), kind
        )
    if Move.EACH in place.subject.steps:
        return

    def inside(folder: str) -> Predicate:
        return Test(place.subject, "under", folder)

    here = ["."] if "." in pool.worked(place, _first_folder) else []
    stated = [one.rstrip("/") for one in pool.mentions.pieces if re.match(r"/\w", one)]
    if stated := [one for one in stated if not is_under(resolved, one) and one != written]:
        _outside(pool, place, written, stated + here, inside, _is_inside, None)
    for keys in (_first_folder, _second_folder):
        if {*(roots := pool.worked(place, keys))} - {"."}:
            _outside(pool, place, written, roots, inside, _is_inside, keys)


def _is_inside(path: str, folder: str) -> bool:
    return not path.startswith(("/", "~", "..")) if folder == "." else is_under(path, folder)


def url(pool: Pool, place: Place, written: str) -> None:
    record = text_reader(Move.URL)(written)
    for name in ("scheme", "host", "port", "path", "query") if isinstance(record, dict) else ():
        field, value = place.then(Move.URL, name)._replace(kind=f"url.{name}", key=""), record[name]
        if not value:
            continue
        if name == "host":
            host(pool, field, value)
        elif name == "query":
            text.parameters(pool, field, value)
        elif name == "path":
            pool.texts.append((field, value))
            parts_of(pool, field, value, value)
            for depth, key in enumerate(_folders(value)):
                test = Test(field.subject, "like", f"{key}/**")
                text.part(
                    pool,
                    field,
                    value,
                    _FOLDER_AT[depth],
                    key,
                    test,
                    "folder" if key != value else "path",
                )
        else:
            values.equal(pool, field, value)


def parts_of(pool: Pool, place: Place, value: str, written: str) -> None:
    for keys, glob, kind in (
        (_segments, "**/{}/**", "segment"),
        (_file, "**/{}", "file"),
        (_extension, "**/*{}", "extension"),
    ):
        for key in keys(value):
            if not re.search(r"[*?\[\\]", key):
                test = Test(place.subject, "like", glob.format(key))
                text.part(
                    pool,
                    place,
                    written,
                    keys,
                    key,
                    test,
                    kind,
                    "/({})/" if keys is _segments else "",
                )
    for key in _dotfile(value) if Move.EACH not in place.subject.steps else ():
        tests = (Test(place.subject, "like", f"**/{key}{rest}") for rest in ("", ".*"))
        in_use = all_of(any_of(*tests), Not(Test(place.subject, "matches", _TEMPLATE)))
        text.part(pool, place, written, _dotfile, key, in_use, "dotfile")
    if _hidden(value) and Move.EACH not in place.subject.steps:
        spared = sorted({*pool.worked(place, _hidden), *([_PUBLIC] if "url" in place.kind else [])})
        but = [Not(Test(place.subject, "like", f"**/{name}/**")) for name in spared]
        is_risky = not WORDS["guarded_names"].isdisjoint(_hidden(value))
        if len(spared) <= _MOST_ROOTS and "url" in place.kind:
            pool.add(
                place,
                all_of(Test(place.subject, "contains", "/."), *but),
                lambda table: table.where(place.column, lambda key: key not in spared, _hidden),
                (
                    ("test.listed", len(spared)),
                    *once("test.hidden", "value.risky" if is_risky else ""),
                ),
            )


def host(pool: Pool, place: Place, value: str, *, is_address: bool = False) -> None:
    """A domain, with those below it. `value` may be a mail address."""
    subject = place.subject

    def inside(domain: str) -> Predicate:
        own = Test(subject, "like", f"*@{domain}") if is_address else Test(subject, "==", domain)
        if not is_address and (domain[-1].isdigit() or "." not in domain):
            return own
        return any_of(own, Test(subject, "like", f"*.{domain}"))

    for key in _domains(value):
        text.part(pool, place, value, _domains, key, inside(key), "equals", "(^|[.@])({})$")
    if Move.EACH not in subject.steps:
        roots = pool.worked(place, _site)
        _outside(pool, place, value, roots, inside, lambda one, root: root in _domains(one), _site)


def _outside(
    pool: Pool,
    place: Place,
    value: str,
    roots: Sequence[str],
    inside: Callable[[str], Predicate],
    is_inside: Callable[[str, str], bool],
    keys: Keys | None,
) -> None:
    """With no `keys`, the error states the roots."""
    cost = allowed.incompleteness(pool, place, keys) if keys else ()
    is_of_format = any(cue.search(pool.mentions.text) for cue, _ in FORMATS)
    if 0 < len(roots) <= _MOST_ROOTS and cost is not None and not (keys and is_of_format):
        allowed.other_than(
            pool,
            place,
            value,
            any_of(*map(inside, dict.fromkeys(roots))),
            lambda one: any(is_inside(one, root) for root in roots),
            (("test.outside", 1), ("test.listed", len(roots)), *cost),
            is_stated=not keys,
            fits=(Cause.INVALID, *allowed.UNTOLD),
        )


def _folders(value: str) -> list[str]:
    """The folders that hold a path, and the path itself."""
    ends = [found.end() for found in re.finditer(r"[^/]+", value)]
    return [value[:end] for end in ends[:_DEEPEST] if value[:end] not in (".", "..", "~")]


def _folder_at(depth: int, value: str) -> list[str]:
    return _folders(value)[depth : depth + 1]


_FOLDER_AT = [partial(_folder_at, depth) for depth in range(_DEEPEST)]


def _first_folder(value: str) -> list[str]:
    return ["."] if _is_inside(value, ".") else _folders(value)[:1]


def _second_folder(value: str) -> list[str]:
    return ["."] if _is_inside(value, ".") else _folders(value)[:2][-1:]


def _segments(value: str) -> list[str]:
    return [one for one in value.split("/")[:-1][-_DEEPEST:] if one.strip(".~")]


def _file(value: str) -> list[str]:
    return [name] if (name := posixpath.basename(value)).strip(".~") else []


def _dotfile(value: str) -> list[str]:
    """`.env`, of `.env` or `.env.local`, but not of `.env.example`."""
    if re.search(_TEMPLATE, value):
        return []
    return re.findall(r"(?:^|/)(\.[\w-]+)(?:\.[^/]*)?$", value)


def _extension(value: str) -> list[str]:
    return [extension] if (extension := posixpath.splitext(value)[1]) else []


def _hidden(value: str) -> list[str]:
    return [one for one in value.split("/") if one.startswith(".") and one.strip(".")]


def _domains(value: str) -> list[str]:
    labels = value.rpartition("@")[2].split(".")
    if not labels[1:] and value != "localhost":  # any word can be read as a host
        return []
    if labels[-1].isdigit():
        return [".".join(labels)]
    return [".".join(labels[at:]) for at in range(max(1, len(labels) - 1))]


def _site(value: str) -> list[str]:
    return _domains(value)[-1:]


def exactly(pool: Pool, place: Place, written: str) -> Candidate | None:
    """The path itself, however it is spelled."""
    resolved = as_written(resolve(written, *pool.anchor.reading.folders))
    return values.equal(pool, place.then(Move.PATH), resolved)

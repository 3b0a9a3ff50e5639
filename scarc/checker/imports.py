"""Which file an `import` names."""

import os
from collections.abc import Container
from functools import cache
from pathlib import Path

from scarc.checker.diagnostic import Source
from scarc.checker.suggestion import unknown
from scarc.rules.notation import json_text
from scarc.syntax import tree
from scarc.syntax.problem import Problem

IMPORT_ADVICE = "a path is relative to this file, unless it begins with `std/`"


@cache
def standard_folder() -> Path:
    import scarc_stdlib

    return Path(scarc_stdlib.__file__).resolve().parent


def standard_modules() -> list[str]:
    return [f"std/{file.stem}" for file in sorted(standard_folder().glob("*.scar"))]


def imported_file(
    node: tree.Import, importer: Source, unsaved: Container[Path]
) -> tuple[Path, str] | Problem:
    """The file, and its name in messages. `.scar` may be left out."""
    written = str(node.path.value)
    if written.startswith("std/"):
        name = written.removesuffix(".scar")
        if name in (modules := standard_modules()):
            return standard_folder() / f"{name.removeprefix('std/')}.scar", name
        message = f"the standard library has no {json_text(written)}"
        return unknown("import", node.path, message, name, modules, json_text)
    folder = importer.path.parent if importer.path else Path.cwd()
    for spelling in (written, f"{written}.scar") if written.isprintable() else ():
        path = Path(os.path.realpath(folder / spelling))
        if os.path.isfile(path) or path in unsaved:  # a pipe or a device would be read for ever
            return path, os.path.normpath(Path(importer.name).parent / spelling)
    message = f"there is no file {json_text(written)} to import"
    beside = [file.stem for file in sorted(folder.glob("*.scar")) if file != importer.path]
    stem = written.removesuffix(".scar")
    return unknown("import", node.path, message, stem, beside, _as_import, IMPORT_ADVICE)


def _as_import(stem: str) -> str:
    return json_text(f"{stem}.scar")

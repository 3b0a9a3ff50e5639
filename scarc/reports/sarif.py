"""Diagnostics as SARIF 2.1.0, which code hosts show on the lines of a pull request."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote_from_bytes

from scarc import __version__
from scarc.checker.diagnostic import Diagnostic, Source
from scarc.checker.pages import diagnostic_pages
from scarc.rules.values import Json

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# A message has links in square brackets, and placeholders in braces.
_ESCAPES = str.maketrans({"[": r"\[", "]": r"\]", "{": "{{", "}": "}}"})


def sarif(diagnostics: Sequence[Diagnostic]) -> Json:
    pages = diagnostic_pages()
    rules = [
        {
            "id": code,
            "shortDescription": {"text": code.replace("-", " ").capitalize()},
            "help": {"text": pages[code], "markdown": pages[code]},
        }
        for code in sorted({found.code for found in diagnostics})
    ]
    run = {
        "tool": {"driver": {"name": "scarc", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(found) for found in diagnostics],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(found: Diagnostic) -> Json:
    line, column = found.source.position(max(found.end, found.start))
    region = {"startLine": found.line, "startColumn": found.column}
    place = {
        "artifactLocation": {"uri": _uri(found.source)},
        "region": region | {"endLine": line, "endColumn": column},
    }
    return {
        "ruleId": found.code,
        "level": found.severity,
        "message": {"text": f"{found.message}\nhelp: {found.help}".translate(_ESCAPES)},
        "locations": [{"physicalLocation": place}],
    }


def _uri(source: Source) -> str:
    """From the top of the git repository, where a code host looks, or else the working folder."""
    path, here = source.path or Path(source.name).resolve(), Path.cwd().resolve()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    if path.is_relative_to(top):
        return quote_from_bytes(bytes(path.relative_to(top)))
    return path.as_uri()

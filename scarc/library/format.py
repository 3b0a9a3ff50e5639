"""Formats the files of a library."""

from collections.abc import Sequence
from pathlib import Path

from scarc.checker.diagnostic import Diagnostic, Source
from scarc.checker.library import rule_files
from scarc.errors import RuleError
from scarc.files import locked, read_text, write_together
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse


def format_files(paths: Sequence[Path], *, write: bool) -> list[Path]:
    """The files whose layout differs. A syntax error in any of them leaves all as they were."""
    files = rule_files(paths)
    with locked(*files):
        sources = {file: Source(str(file), file, parse(read_text(file))) for file in files}
        errors = [
            Diagnostic.of(problem, source, offset)
            for source in sources.values()
            for offset, chunk in source.document.placed()
            for problem in chunk.problems
        ]
        if errors:
            raise RuleError(errors)
        texts = {file: format_document(source.document) for file, source in sources.items()}
        changed = [file for file in files if texts[file] != sources[file].text]
        if write:
            write_together({file: texts[file] for file in changed})
    return changed

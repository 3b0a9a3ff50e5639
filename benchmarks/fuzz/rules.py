"""Fuzzes the parser, the checker and the formatter. Anything that `target` raises is a fault."""

import re

from benchmarks.report import ROOT
from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.rules.model import Rule
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import Document, parse

_LONGEST_SEED = 2_000


def target(data: bytes) -> None:
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8", errors="replace")).lstrip("\ufeff")
    text = re.sub(r'(\bimport\b[^"]*")(?!std/)[^"\n]*/', r"\1", text)  # read no other folder
    for found in library_from_text(text).diagnostics:
        assert 0 <= found.start <= found.end <= len(found.source.text)
        assert found.message and found.help and found.render()
    document = parse(text)
    edited = parse(text, parse(text[: len(text) // 2] + text[len(text) // 2 + 3 :]))
    assert edited.offsets == document.offsets, "parsing after an edit differs from parsing afresh"
    formatted = format_document(document)
    if not any(chunk.problems for chunk in document.chunks):
        again = parse(formatted)
        assert not any(chunk.problems for chunk in again.chunks), "formatting broke the syntax"
        assert format_document(again) == formatted, "formatting is not idempotent"
        assert _comments(again) == _comments(document), "formatting changed the comments"
        assert _rules(formatted) == _rules(text), "formatting changed the rules"


def seeds() -> list[bytes]:
    files = [*ROOT.glob("stdlib/*.scar"), *ROOT.glob("tests/checker/snapshots/*.scar")]
    files += [*ROOT.glob("examples/*.scar"), *ROOT.glob("vscode-extension/test/grammar/*.scar")]
    texts = [library_text(8), *(file.read_text(encoding="utf-8") for file in sorted(files))]
    chunks = (chunk.text for text in texts for chunk in parse(text).chunks)
    return [text.encode() for text in [*texts, *chunks] if len(text) <= _LONGEST_SEED]


def _comments(document: Document) -> list[str]:
    return [comment.text for chunk in document.chunks for comment in chunk.comments()]


def _rules(text: str) -> list[Rule]:
    return library_from_text(text, run_examples=False).rules

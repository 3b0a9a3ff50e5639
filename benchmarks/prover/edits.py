"""How long `diff` takes to decide an edit of one word, in the standard modules and a policy."""

import random
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import sizes, table
from scarc.checker.library import library_from_text
from scarc.library.diff import compare
from scarc.rules.model import Rule

ROOT = Path(__file__).parents[2]
_PROSE = re.compile(r"\s*(?://|import |reason |instead |expect ).*")
_WORD = re.compile(r'(?<=")-{0,2}[A-Za-z][\w-]*(?=")|(?<=[<>=*] )\d+')


def edited_rules(text: str, count: int) -> Iterator[tuple[str, list[Rule]]]:
    """The file's rules with one quoted word or one number changed, and what the change was."""
    code = _PROSE.sub(lambda line: " " * len(line[0]), text)
    words, old = [*_WORD.finditer(code)], library_from_text(text, run_examples=False).rules
    for word in random.Random(0).sample(words, len(words)):
        new = str(int(word[0]) * 2) if word[0].isdigit() else word[0] + word[0][-1]
        library = library_from_text(
            text[: word.start()] + new + text[word.end() :], run_examples=False
        )
        if count and not library.errors and library.rules != old:
            count -= 1
            yield f"{word[0]} to {new}", library.rules
        if not count:
            return


def timed_edits(path: Path, count: int) -> Iterator[tuple[str, str, float]]:
    text = path.read_text()
    old = library_from_text(text, run_examples=False).rules
    for change, new in edited_rules(text, count):
        start = time.process_time()
        relation = compare(old, new).relation
        yield change, relation, time.process_time() - start


def main() -> None:
    rows = []
    for path in [*sorted((ROOT / "stdlib").glob("*.scar")), ROOT / "examples" / "airline.scar"]:
        if found := [*timed_edits(path, sizes(10, 1))]:
            times = [seconds for _, _, seconds in found]
            unknown = sum(1 for _, relation, _ in found if relation == "unknown")
            spans = f"{statistics.median(times):.2f} s", f"{max(times):.2f} s"
            rows.append([path.stem, len(found), unknown, *spans])
    table(
        "Prover: edits of one word",
        "A random quoted word or number of a file is changed, and `diff` compares the two files. "
        "No rule's own examples are used. Times are processor time.",
        ["File", "Edits", "Unknown", "Median", "Slowest (target 1 s)"],
        rows,
    )


if __name__ == "__main__":
    main()

"""How long `diff` takes to decide an edit of one word, in the standard modules and a policy."""

import random
import re
import statistics
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.report import sizes, table
from scarc.checker.library import library_from_text
from scarc.library.diff import compare
from scarc.rules.model import Rule

ROOT = Path(__file__).parents[2]
_PROSE = re.compile(r"\s*(?:(?<!\S)//|import |reason |instead |expect ).*")
_LISTED = r'"[^"\n]+"(?=,\s+"|,?\s*\])'
_ALTERNATIVE = r"(?<=[(|])[A-Za-z][\w-]*(?=\|)"
# A word that is added or dropped, with its separator; or one that is changed, with none.
_KINDS = [
    ("change", r'(?<=")[*-]{0,2}[A-Za-z][\w-]*(?=\*?")|(?<=[<>=*] )\d+', ""),
    ("add", _ALTERNATIVE, "|"),
    ("drop", _LISTED + r",\s+", ""),
    ("change", _ALTERNATIVE, ""),
    ("add", _LISTED, ", "),
    ("drop", _ALTERNATIVE + r"\|", ""),
    ("change", r"(?<= \| )\w+(?= \| |\))", ""),
]


def edited_rules(text: str, seed: int = 0) -> Iterator[tuple[str, list[Rule]]]:
    """The file's rules after an edit of each kind in turn, and what the edit was."""
    code = _PROSE.sub(lambda line: " " * len(line[0]), text)
    old, rng = library_from_text(text, run_examples=False).rules, random.Random(seed)
    for action, places, separator in cycle(_KINDS) if old else ():
        for word in rng.sample(found := [*re.finditer(places, code)], len(found)):
            other = re.sub(r"\w(?=\W*$)", r"\g<0>\g<0>", word[0])
            new = {"add": word[0] + separator + other, "change": other, "drop": ""}[action]
            library = library_from_text(
                text[: word.start()] + new + text[word.end() :], run_examples=False
            )
            if not library.errors and library.rules != old:
                yield f"{action} {word[0].strip()}", library.rules
                break


def timed_edits(path: Path, count: int, seed: int = 0) -> Iterator[tuple[str, str, float]]:
    text = path.read_text()
    old = library_from_text(text, run_examples=False).rules
    for change, new in islice(edited_rules(text, seed), count):
        start = time.process_time()
        relation = compare(old, new).relation
        yield change, relation, time.process_time() - start


def main() -> None:
    rows = []
    for path in [*sorted((ROOT / "stdlib").glob("*.scar")), ROOT / "examples" / "airline.scar"]:
        if found := [*timed_edits(path, sizes(14, 1))]:
            times = [seconds for _, _, seconds in found]
            unknown = sum(1 for _, relation, _ in found if relation == "unknown")
            spans = f"{statistics.median(times):.2f} s", f"{max(times):.2f} s"
            rows.append([path.stem, len(found), unknown, *spans])
    table(
        "Prover: edits of one word",
        "A random word is changed, added or dropped, in a list, a glob, a number, an `a | b` or a "
        "pattern's alternatives, and `diff` compares the two files. "
        "No rule's own examples are used. Times are processor time.",
        ["File", "Edits", "Unknown", "Median", "Slowest (target 1 s)"],
        rows,
    )


if __name__ == "__main__":
    main()

"""How long `diff` takes to decide an edit of one word, in the standard modules and a policy.

`--each` gives a row for each file.
"""

import random
import re
import statistics
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.report import ROOT, sizes, table
from scarc.checker.library import library_from_text
from scarc.library.diff import compare
from scarc.rules.model import Rule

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
    groups = {
        "Standard library": sorted((ROOT / "stdlib").glob("*.scar"))[:: sizes(1, 5)],
        "Airline policy": [ROOT / "examples" / "airline.scar"],
    }
    if "--each" in sys.argv:
        groups = {path.stem: [path] for paths in groups.values() for path in paths}
    rows = []
    for name, paths in groups.items():
        if found := [edit for path in paths for edit in timed_edits(path, sizes(7, 1, full=28))]:
            times = [seconds for _, _, seconds in found]
            unknown = sum(1 for _, relation, _ in found if relation == "unknown")
            spans = f"{statistics.median(times):.2f} s", f"{max(times):.2f} s"
            rows.append([name, len(found), unknown, *spans])
    table(
        "Prover: edits of one word",
        "CPU time for `diff` to compare files after a random word is changed, added or dropped.",
        ["Rules", "Edits", "Unknown", "Median", "Slowest"],
        rows,
    )


if __name__ == "__main__":
    main()

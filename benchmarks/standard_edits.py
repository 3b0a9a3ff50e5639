"""How quickly `scarc diff` decides a one-word edit to a module of the standard library."""

import random
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import scarc_stdlib

from benchmarks.report import sizes, table
from scarc.library.diff import compare_files

MODULES = ("shell", "git", "files", "secrets", "cloud", "self", "sql")
STANDARD = Path(scarc_stdlib.__file__).parent
_PROSE = re.compile(r"\s*(//|expect|reason|instead|import)")


def edits(text: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    """A word of a list is dropped or added, a word is changed, or a pattern gains a choice."""
    lines = text.splitlines(keepends=True)
    found = []
    for at, line in enumerate(lines):
        for word in () if _PROSE.match(line) else re.finditer(r'r?"(?:[^"\\]|\\.)*"', line):
            before, after = line[: word.start()], line[word.end() :]
            if choice := re.search(r"\|(?=[a-z]+[|)])", word[0]):
                new = [f"{word[0][: choice.end()]}zorp|{word[0][choice.end() :]}"]
            elif after.startswith(', "'):
                new, after = ["", f'{word[0]}, "zorp", '], after[2:]
            else:
                new = ['"zorp"'] if before.endswith("== ") and word[0][1] != "-" else []
            found += [(at, f"{before}{one}{after}") for one in new]
    rng.shuffle(found)
    for at, line in found:
        yield line.strip(), "".join([*lines[:at], line, *lines[at + 1 :]])


def timed_edits(module: str, count: int) -> Iterator[tuple[str, str, float]]:
    """Each edit's line, its relation to the module, and the processor time that that took."""
    text = (STANDARD / f"{module}.scar").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.scar"), Path(folder, "new.scar")
        shutil.copy(STANDARD / f"{module}.scar", old)
        for (line, edited), _ in zip(edits(text, random.Random(0)), range(count), strict=False):
            new.write_text(edited, "utf-8")
            start = time.process_time()
            relation = compare_files(old, new).relation
            yield line, relation, time.process_time() - start


def main() -> None:
    rows = []
    for module in MODULES:
        results = list(timed_edits(module, sizes(12, 3)))
        seconds = [taken for *_, taken in results]
        unknown = Counter(relation for _, relation, _ in results)["unknown"]
        times = [f"{one:.2f}" for one in (statistics.median(seconds), max(seconds))]
        rows.append([f"std/{module}", str(len(results)), str(unknown), *times])
    table(
        "One-word edits to the standard library",
        "Seconds of processor time for `diff` of a module and a copy with one random edit. The "
        "target is an answer within a second.",
        ["Module", "Edits", "Unknown", "Median", "Slowest"],
        rows,
    )


if __name__ == "__main__":
    main()

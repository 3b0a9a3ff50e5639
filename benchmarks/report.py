"""What the benchmarks share: the data, the size of a run, and Markdown tables."""

import gzip
import json
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"

Size = TypeVar("Size")


def sizes(usual: Size, quick: Size, full: Size | None = None) -> Size:
    """The size that `--quick` or `--full` asks for. Without one of its own, full is as usual."""
    if "--quick" in sys.argv:
        return quick
    return full if "--full" in sys.argv and full is not None else usual


@cache
def corpus(name: str) -> list[str]:
    """Real shell commands, SQL statements or paths. They are text to judge: never run them."""
    with gzip.open(DATA / "corpora" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def table(title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"## {title}\n\n{method}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in row) + " |")
    print(flush=True)

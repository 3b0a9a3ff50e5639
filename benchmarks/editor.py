"""From an edit to its diagnostics, through the real `scarc lsp` process."""

import json
import queue
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.report import sizes, table
from benchmarks.rule_text import library_text

RULES = sizes((1_000, 10_000), (100, 1_000))
PAUSE = 0.03  # seconds between keys

_LONG_LISTS = ("documentSymbol", "foldingRange", "codeLens", "semanticTokens/full")
# Its example passes only while the let also reads `cmd`, which shows when it has been checked.
_LAST_USER = 'Constraint last { block (Bash, @sh.program == "z") expect block {"cmd": "z"} }'


class Client:
    """The least that speaks the protocol, so that the time measured is the server's."""

    def __init__(self, folder: Path) -> None:
        command = [sys.executable, "-m", "scarc", "lsp"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._requests = self._version = 0
        self._started = 0.0
        self._codes: set[str] = set()
        self._published: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.request("initialize", {"capabilities": {}, "rootUri": folder.as_uri()})
        self._message()
        threading.Thread(target=self._read, daemon=True).start()

    def request(self, method: str, params: Any) -> None:
        self._requests += 1
        self._send(method, params, id=self._requests)

    def open(self, file: Path) -> float:
        item = {"uri": file.as_uri(), "languageId": "scar", "version": 0, "text": file.read_text()}
        return self._timed("didOpen", {"textDocument": item})

    def edit(self, file: Path, line: int, start: int, end: int, text: str) -> float:
        self._version += 1
        ends = {
            "start": {"line": line, "character": start},
            "end": {"line": line, "character": end},
        }
        document = {"uri": file.as_uri(), "version": self._version}
        changes = [{"range": ends, "text": text}]
        return self._timed("didChange", {"textDocument": document, "contentChanges": changes})

    def until(self, code: str, is_present: bool) -> float:
        """Milliseconds from the last edit until its diagnostics hold the code, or lack it."""
        while (code in self._codes) != is_present:
            self._next_diagnostics()
        return (time.perf_counter() - self._started) * 1000

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()

    def _timed(self, method: str, params: Any) -> float:
        """Milliseconds until the diagnostics of this version of the text."""
        self._started = time.perf_counter()
        self._send(f"textDocument/{method}", params)
        self._next_diagnostics()
        return (time.perf_counter() - self._started) * 1000

    def _next_diagnostics(self) -> None:
        while (params := self._published.get()).get("version") != self._version:
            pass
        self._codes = {one.get("code") for one in params["diagnostics"]}

    def _send(self, method: str, params: Any, **more: int) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _read(self) -> None:
        """All the time, as an editor does: a full pipe would stop the server."""
        while message := self._message():
            if b"publishDiagnostics" in message[:100] + message[-100:]:
                self._published.put(json.loads(message)["params"])

    def _message(self) -> bytes:
        output = self._process.stdout
        assert output
        header = output.readline()
        while output.readline().strip():
            pass
        return header and output.read(int(header.split()[1]))


class Case(NamedTuple):
    title: str
    files: int = 1
    asks_for_lists: bool = False
    is_in_a_let: bool = False  # the time is then until the rules that use it are checked


CASES = (
    Case("A rule, in one file", asks_for_lists=True),
    Case("A rule, among 50 files", files=50),
    Case("A much-used let", is_in_a_let=True),
)


def keystrokes(text: str, case: Case) -> Iterator[tuple[int, int, int, str]]:
    """Types a few words key by key, through half-typed text, and takes them out again."""
    chance, lines = random.Random(0), text.split("\n")
    begins, words = ("let @sh", " | cmd") if case.is_in_a_let else ("    block", ", $role != 1")
    keys = [words] if case.is_in_a_let else list(words)
    places = [number for number, line in enumerate(lines) if line.startswith(begins)]
    while True:
        line = chance.choice(places)
        column = len(lines[line]) - 1
        for typed, key in enumerate(keys):
            yield line, column + typed, column + typed, key
        yield line, column, column + len(words), ""


def measure(rules: int, case: Case, edits: int) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "scars").mkdir()
        for number in range(case.files):
            file = folder / "scars" / f"{number}.scar"
            text = library_text(rules // case.files, seed=number)
            text += _LAST_USER if case.is_in_a_let else ""
            file.write_text(text.replace("Constraint rule_", f"Constraint rule_{number}_"))
        client = Client(folder)
        client.open(file)
        times = []
        for number, key in zip(range(edits), keystrokes(file.read_text(), case), strict=False):
            if number % 12 == 0:
                time.sleep(0.35)  # a pause sets the prover off on the whole library
            time.sleep(PAUSE)
            took = client.edit(file, *key)
            if case.is_in_a_let:
                took = client.until("example-fails", is_present=not key[-1])
            times.append(took)
            for method in _LONG_LISTS if case.asks_for_lists else ():
                client.request(f"textDocument/{method}", {"textDocument": {"uri": file.as_uri()}})
        client.close()
    return times


def main() -> None:
    rows = []
    for case in CASES:
        edits = sizes(4, 2, full=16) if case.is_in_a_let else sizes(100, 14, full=400)
        row = [case.title]
        for rules in RULES:
            times = measure(rules, case, edits)
            p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
            row.append(f"{statistics.median(times):,.0f} ({p99:,.0f})")
        rows.append(row)
    method = (
        "Median milliseconds (and 99th percentile) from a keystroke until `scarc lsp` has "
        "rechecked every rule that it affects. The prover works meanwhile."
    )
    table("Editor", method, ["Edit", *(f"{rules:,} rules" for rules in RULES)], rows)


if __name__ == "__main__":
    main()

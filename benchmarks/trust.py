"""Loading, signing and the size of a bundle: `python -m benchmarks.trust`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scarc
from benchmarks.report import sizes, table
from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.signing.inheritance import revoked
from scarc.trust.bundle import Bundle
from scarc.trust.entry import entry_for
from scarc.trust.generation import Draft
from scarc.trust.keyring import read_keyring
from scarc.trust.keys import load_signer

_LOAD = """
import sys, time
started = time.perf_counter()
from scarc import Gate
import scarc.trust.admission, nacl.bindings, re2
imported = time.perf_counter()
Gate.load(sys.argv[1])
print(imported - started, time.perf_counter() - imported)
"""

Row = tuple[str, str, str]


def load_rows(bundle: Path, rules: int) -> list[Row]:
    command = [sys.executable, "-c", _LOAD, str(bundle)]
    runs = [subprocess.check_output(command).split() for _ in range(sizes(7, 3))]
    imports, load = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
    return [
        (f"Verify and load {rules:,} rules", f"{load * 1000:.0f} ms", "150 ms for 10,000"),
        ("Imports before the first load", f"{imports * 1000:.0f} ms", ""),
    ]


def seconds_to_sign(source: Path, bundle: Path) -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "scarc", "sign", str(source), "-o", str(bundle), "--new"]
    subprocess.run(command, check=True, capture_output=True)
    return f"{time.perf_counter() - started:.2f} s"


def large_library_rows(folder: Path, rules: int) -> list[Row]:
    source, bundle = folder / "large.scar", folder / "large.bundle"
    source.write_text(library_text(rules))
    first = seconds_to_sign(source, bundle)
    source.write_text(library_text(rules + 1))
    one_more = seconds_to_sign(source, bundle)
    source.write_text(library_text(rules + 1).replace('"-f"]', '"-f", "-F"]', 1))
    return [
        *load_rows(bundle, rules),
        (f"`scarc sign`, {rules:,} new rules", first, ""),
        ("`scarc sign`, one more rule", one_more, "3 s on 10,000"),
        ("`scarc sign`, one rule widened and proved", seconds_to_sign(source, bundle), ""),
    ]


def size_ratio(generations: int, revoke_every: int, reword: bool = False) -> str:
    """Each generation adds a rule or revokes one; with `reword`, it edits one of 100 rules."""
    signer, keyring = load_signer(), read_keyring()
    rules = library_from_text(library_text(generations), run_examples=False).rules
    entries = [entry_for(rule) for rule in rules[: 100 if reword else 0]]
    bundle: Bundle | None = None
    for number, rule in enumerate(rules, 1):
        draft = Draft(bundle, signer, keyring)
        if reword:
            entry = entries[number % len(entries)]
            entries[number % len(entries)] = entry_for(entry.rule._replace(reason=rule.reason))
        elif revoke_every and number % revoke_every == 0:
            draft.revoke([revoked(entries.pop(number % len(entries)))], "It blocked good work.")
        else:
            entries.append(entry_for(rule))
        bundle, data = draft.seal(entries, "sign")
    _, fresh = Draft(None, signer, keyring).seal(entries, "sign")
    return f"{len(data) / len(fresh):.2f} times"


def main() -> None:
    generations = sizes(1000, 200)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_STATE_HOME=folder, XDG_CACHE_HOME=folder)
        os.environ.update(SCARC_TRUST=f"{folder}/trust", SCARC_KEY=f"{folder}/key")
        scarc.keygen(f"{folder}/key")
        rows = large_library_rows(Path(folder), sizes(10_000, 1000))
        histories = {
            "each adding a rule": size_ratio(generations, 0),
            "one in ten revoking a rule": size_ratio(generations, 10),
            "each rewording one of 100 rules": size_ratio(generations, 0, reword=True),
        }
    rows += [
        (f"Size after {generations:,} generations, {kind}", ratio, "2 times")
        for kind, ratio in histories.items()
    ]
    method = (
        "Generated rules of five shapes, each with a reason and two examples. Loading is the "
        "median over fresh processes; signing is the whole command. A size is against a first "
        "generation of the same rules."
    )
    table("Bundles", method, ["Measure", "Result", "Target"], rows)


if __name__ == "__main__":
    main()

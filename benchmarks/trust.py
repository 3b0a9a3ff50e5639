"""Loading, signing and the size of a bundle: `python -m benchmarks.trust`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import scarc
from benchmarks.process import SCARC, measured, scratch_project
from benchmarks.report import sizes, table
from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.signing.inheritance import revoked
from scarc.trust.bundle import Bundle
from scarc.trust.entry import entry_for
from scarc.trust.generation import Draft
from scarc.trust.keyring import read_keyring
from scarc.trust.keys import load_signer

_LOAD = "import scarc; scarc.Gate.load('scars.bundle')"


def large_library_rows(rules: int) -> Iterator[tuple[str, object]]:
    larger = library_text(rules + 1)
    edits = {
        f"Sign {rules:,} new rules": library_text(rules),
        "Sign one more": larger,
        "Sign and prove a widened rule": larger.replace('"-f"]', '"-f", "-F"]', 1),
    }
    for name, text in edits.items():
        Path("large.scar").write_text(text)
        yield name, measured(SCARC, "sign", "large.scar", "--new")
    loads = sorted(measured(sys.executable, "-c", _LOAD) for _ in range(sizes(7, 1)))
    yield "Import scarc, verify and load them", loads[len(loads) // 2]


def size_ratio(generations: int, revoke_every: int, reword: bool = False) -> float:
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
    return len(data) / len(fresh)


def main() -> None:
    generations = sizes(300, 120, full=1000)
    with scratch_project():
        scarc.keygen()
        rows = list(large_library_rows(sizes(10_000, 300)))
        ratios = [size_ratio(generations, every) for every in (0, 10)]
        ratios.append(size_ratio(generations, 0, reword=True))
    method = (
        f"Whole processes, on generated rules. After {generations:,} generations that add, revoke "
        f"or reword rules, a bundle is {min(ratios):.2f} to {max(ratios):.2f} times the size of a "
        "fresh one."
    )
    table("Bundles", method, ["Job", "Takes"], rows)


if __name__ == "__main__":
    main()

"""Rules from wherever a command may take them: `.scar` files and folders, or signed bundles."""

from collections.abc import Sequence
from pathlib import Path

from scarc.checker.library import load_library
from scarc.rules.model import Rule
from scarc.trust.admission import open_bundle
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import FilePath


def is_bundle(path: Path) -> bool:
    """By its name, or by its first character: no `.scar` file begins with a brace."""
    if path.suffix == ".bundle" and not path.is_dir():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(1) == b"{"


def rules_in(paths: Sequence[Path], trust: FilePath | None = None) -> list[Rule]:
    """With no paths, those of `scars/`. Raises RuleError, or TrustError for a bad bundle."""
    bundles = [path for path in paths if is_bundle(path)]
    sources = [path for path in paths if path not in bundles]
    rules = [rule for path in bundles for rule in open_bundle(path, read_keyring(trust)).rules]
    if sources or not paths:
        rules += load_library(sources, run_examples=False).sound().rules
    return rules

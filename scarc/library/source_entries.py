"""A library's rules in the form that a bundle holds them."""

from collections.abc import Sequence
from pathlib import Path

from scarc.checker.library import load_library
from scarc.trust.entry import Entry, entry_for


def source_entries(paths: Sequence[Path]) -> list[Entry]:
    """Raises RuleError on any error, a failing example included."""
    return [entry_for(rule) for rule in load_library(paths).sound().rules if rule.mode != "off"]

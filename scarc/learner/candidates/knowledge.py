"""The lists of `knowledge.toml`."""

import re
import tomllib
from pathlib import Path

_FILE = tomllib.loads(Path(__file__).with_name("knowledge.toml").read_text(encoding="utf-8"))

WORDS = {name: frozenset(text.split()) for name, text in _FILE["words"].items()}
FAMILIES = [(one["at"], one["values"].split(), re.compile(one["cue"])) for one in _FILE["families"]]
FORMATS = [(re.compile(one["cue"]), one["pattern"]) for one in _FILE["formats"]]


def spellings(program: str, word: str) -> tuple[str, ...]:
    """The ways to write a flag or a subcommand of a program."""
    known = (tuple(text.split()) for text in _FILE["spellings"].get(program, ()))
    return next((words for words in known if word in words), (word,))


def name_parts(name: str) -> list[str]:
    """`dryRun` and `dry_run` are both `dry` and `run`."""
    return [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]

"""Fuzz targets. Each module has `target(data)`, which raises on a fault, and `seeds()`.

It may also have `words()` to splice into inputs, `larger_seeds()`, and its own `mutate`.
"""

import ast

from benchmarks.report import ROOT


def texts_in(*patterns: str) -> list[bytes]:
    """The string constants of the project's Python files, each once."""
    files = sorted(file for pattern in patterns for file in ROOT.glob(pattern))
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    texts = dict.fromkeys(value for value in values if value and isinstance(value, str))
    return [text.encode(errors="replace") for text in texts]


def words_in(*patterns: str) -> list[bytes]:
    """The short words of those constants: the keys, flags and keywords that the code looks for."""
    words = (word for text in texts_in(*patterns) for word in text.split())
    return [word for word in dict.fromkeys(words) if len(word) <= 32]

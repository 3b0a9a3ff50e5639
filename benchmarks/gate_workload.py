"""Rules that scarc, CEL and Cedar can all express, and calls of which about 5% are blocked."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from benchmarks.report import corpus

BLOCKED_SHARE = 0.05
CORPORA = ("shell", "sql", "paths")

Args = dict[str, Any]


@dataclass(frozen=True)
class PortableRule:
    tool: str
    scar: str
    cel: str
    cedar: str
    offend: Callable[[Args], Args]  # changes a call so that this rule blocks it
    tease: Callable[[Args], Args]  # changes a call so that this rule nearly blocks it


def tool_names(count: int) -> list[str]:
    return [f"tool{number}" for number in range(count)]


@cache
def _rare_words() -> list[str]:
    """Real words that few arguments hold, so that they seldom block by chance."""
    texts = [text for name in CORPORA for text in corpus(name)]
    counts: dict[str, int] = {}
    for word in re.findall(r"[a-z][a-z_]{4,}", " ".join(texts)):
        counts[word] = counts.get(word, 0) + 1
    return [word for word, count in counts.items() if count <= 3]


def portable_rule(rng: random.Random, number: int, tool: str) -> PortableRule:
    first, second = rng.sample(_rare_words(), 2)
    kind = rng.randrange(4)
    if kind == 0:
        target, env = f"{first}-{number}", rng.choice(["prod", "staging"])
        test = f'{{0}}target == "{target}" {{1}} {{0}}env == "{env}"'
        return PortableRule(
            tool,
            test.format("", "and"),
            test.format("", "&&"),
            test.format("context.", "&&"),
            lambda args: args | {"target": target, "env": env},
            lambda args: args | {"target": target, "env": "dev"},
        )
    if kind == 1:
        low = 10_000 + 100 * number
        test = f"{{0}}amount >= {low} {{1}} {{0}}amount < {low + 50}"
        return PortableRule(
            tool,
            test.format("", "and"),
            test.format("", "&&"),
            test.format("context.", "&&"),
            lambda args: args | {"amount": low + 7},
            lambda args: args | {"amount": low + 50},
        )
    if kind == 2:
        phrase = f"{first} {second}"
        return PortableRule(
            tool,
            f'text contains "{phrase}"',
            f'text.contains("{phrase}")',
            f'context.text like "*{phrase}*"',
            lambda args: args | {"text": f"{args['text']} {phrase}"},
            lambda args: args | {"text": f"{args['text']} {phrase.upper()}"},
        )
    # Cedar has wildcards only, so this is the one kind of pattern that all three share.
    return PortableRule(
        tool,
        f'text matches "{first}.*={second}"',
        f'text.matches("(?s){first}.*={second}")',
        f'context.text like "*{first}*={second}*"',
        lambda args: args | {"text": f"{first} {args['text']} ={second}"},
        lambda args: args | {"text": f"={second} {args['text']} {first}"},
    )


def portable_rules(count: int, tools: int = 20, seed: int = 0) -> list[PortableRule]:
    rng, names = random.Random(seed), tool_names(tools)
    return [portable_rule(rng, number, names[number % tools]) for number in range(count)]


def scar_source(rules: list[PortableRule]) -> str:
    return "\n".join(
        f"Constraint r{number} {{ block ({rule.tool}, {rule.scar}) }}"
        for number, rule in enumerate(rules)
    )


def fresh_calls(
    rules: list[PortableRule], count: int, seed: int, size: int = 0, near_share: float = 0
) -> list[tuple[str, Args]]:
    """No two are equal. With `size`, the text is that many characters of real arguments."""
    rng = random.Random(seed)
    calls = []
    for number in range(count):
        rule, texts = rng.choice(rules), corpus(rng.choice(CORPORA))
        text = "\n".join(rng.choices(texts, k=size // 20))[:size] if size else rng.choice(texts)
        args = {
            "text": text,
            "target": f"service-{seed}-{number}",
            "env": rng.choice(["prod", "staging", "dev"]),
            "amount": rng.randrange(10_000),
        }
        roll = rng.random()
        if roll < BLOCKED_SHARE + near_share:
            args = rule.offend(args) if roll < BLOCKED_SHARE else rule.tease(args)
        calls.append((rule.tool, json.loads(json.dumps(args))))  # new strings, as a host's are
    return calls

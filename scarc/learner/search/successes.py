"""A tool's successes, kept compressed, and the two passes that are made over all of them.

The search sees a sample and the near misses. Each rule that it finds is then run on every
success, and those that it blocks join the next search.
"""

import heapq
import json
import marshal
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from scarc.gate.matcher import Matcher
from scarc.rules.call import Call, Request
from scarc.rules.context import example_context
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Rule
from scarc.rules.values import Json, Outcome

Packed: TypeAlias = str  # a call's arguments and context as JSON
Block: TypeAlias = bytes  # packed calls and how often each was seen, compressed

SAMPLE_SIZE = 2000
_BLOCK_CHARACTERS = 1 << 19
_NEAR_MISSES_A_WORD = 2
_COUNTEREXAMPLES = 40
_WORDS_ONLY = bytes(b if chr(b).isalnum() or b in b"_-" else 32 for b in range(256)).lower()

_encode = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


def pack(call: Call) -> Packed:
    return _encode([call.args, call.context] if call.context else [call.args])


def unpack(packed: Packed) -> tuple[Json, Json]:
    parts = _decode(packed)[0]
    return parts[0], parts[1] if len(parts) > 1 else None


def words_of(packed: Packed) -> list[bytes]:
    return packed.encode().translate(_WORDS_ONLY).split()


class Successes:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open: dict[Packed, int] = {}
        self._size = 0

    def add(self, packed: Packed) -> None:
        times = self._open.get(packed, 0)
        self._open[packed] = times + 1
        if not times:
            self._size += len(packed)
            if self._size > _BLOCK_CHARACTERS:
                self.close()

    def close(self) -> None:
        if self._open:
            self.blocks.append(zlib.compress(marshal.dumps(self._open), 1))
            self._open, self._size = {}, 0


def _opened(blocks: Iterable[Block]) -> Iterator[dict[Packed, int]]:
    return (marshal.loads(zlib.decompress(block)) for block in blocks)


class Selection(NamedTuple):
    """It is the same however the blocks were shared out, if the shares are merged in order."""

    sample: Counter[Packed]
    near: dict[
        bytes | Packed, list[Packed]
    ]  # by the word, or the whole call, shared with a failure

    def merge(self, later: "Selection") -> None:
        self.sample.update(later.sample)
        _thin(self.sample)
        for shared, calls in later.near.items():
            known = dict.fromkeys([*self.near.get(shared, ()), *calls])
            self.near[shared] = list(known)[:_NEAR_MISSES_A_WORD]

    def counted(self) -> dict[Packed, int]:
        near = {packed: 1 for calls in self.near.values() for packed in calls}
        return dict(sorted((near | self.sample).items()))


def _rank(packed: Packed) -> tuple[int, Packed]:
    return zlib.crc32(packed.encode()), packed


def _thin(sample: Counter[Packed]) -> int:
    """Keeps the calls with the lowest hashes, and gives the highest hash that can still get in."""
    if len(sample) <= SAMPLE_SIZE:
        return 1 << 32
    kept = heapq.nsmallest(SAMPLE_SIZE, map(_rank, sample))
    for packed in sample.keys() - {packed for _, packed in kept}:
        del sample[packed]
    return kept[-1][0]


def select(blocks: Sequence[Block], failures: frozenset[Packed]) -> Selection:
    found = Selection(Counter(), {})
    wanted = {word for packed in failures for word in words_of(packed)}
    highest = 1 << 32
    for block in _opened(blocks):
        for packed, times in block.items():
            if zlib.crc32(packed.encode()) <= highest:
                found.sample[packed] += times
            for word in wanted.intersection(words_of(packed)):
                calls = found.near.setdefault(word, [])
                if packed not in calls:
                    calls.append(packed)
                if len(calls) == _NEAR_MISSES_A_WORD:
                    wanted.remove(word)
        found.near.update({packed: [packed] for packed in failures.intersection(block)})
        if len(found.sample) > 2 * SAMPLE_SIZE:
            highest = _thin(found.sample)
    _thin(found.sample)
    return found


def matching(matcher: Matcher, tool: str, args: Json, context: Json) -> list[tuple[Rule, Outcome]]:
    """No rule is to blame for a call past the limits, which a gate blocks in any case."""
    try:
        return matcher.matching(Request(tool, args, example_context(context)))
    except LimitExceeded:
        return []


def counterexamples(
    blocks: Sequence[Block], tool: str, rules: Sequence[Rule]
) -> dict[str, list[Packed]]:
    """The first successes that each rule blocks, by its name."""
    matcher = Matcher(rules)
    found: dict[str, list[Packed]] = {}
    for block in _opened(blocks):
        for packed in block:
            for rule, _ in matching(matcher, tool, *unpack(packed)):
                calls = found.setdefault(rule.name, [])
                if len(calls) < _COUNTEREXAMPLES and packed not in calls:
                    calls.append(packed)
    return found


def merged_counterexamples(shares: Iterable[dict[str, list[Packed]]]) -> dict[str, list[Packed]]:
    found: dict[str, list[Packed]] = {}
    for share in shares:
        for name, calls in share.items():
            found[name] = list(dict.fromkeys(found.get(name, []) + calls))[:_COUNTEREXAMPLES]
    return found

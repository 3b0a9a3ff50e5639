"""Answers that grow with the file. They are made in short turns, so that no edit waits for one."""

import asyncio
import json
import time
from collections.abc import Iterator
from typing import Any

from lsprotocol import converters, types

from .answers import TEXT_HAS_CHANGED, Encoded

_TURN = 0.002  # seconds
_REST = 0.001  # between turns. Without it, the thread that reads the input hardly gets to run.

_plain = converters.get_converter().unstructure


class LongLists:
    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], int | None] = {}
        self._turn = asyncio.Lock()

    async def encoded(
        self, request: tuple[str, str], version: int | None, items: Iterator[Any]
    ) -> Encoded | types.ResponseError:
        """`request` is a method and a URI. It gives way to the same for a later version."""
        self._latest[request] = version
        pieces: list[str] = []
        while self._latest[request] == version:
            async with self._turn:
                if _encode_for_a_turn(items, pieces):
                    return Encoded(f"[{','.join(pieces)}]")
                await asyncio.sleep(_REST)
        return TEXT_HAS_CHANGED


def _encode_for_a_turn(items: Iterator[Any], pieces: list[str]) -> bool:
    """Whether that was all. A tuple among the items stands for its elements."""
    ends = time.perf_counter() + _TURN
    for item in items:
        pieces.append(json.dumps(item if isinstance(item, tuple) else [_plain(item)])[1:-1])
        if time.perf_counter() > ends:
            return False
    return True

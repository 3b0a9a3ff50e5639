"""Answers that grow with the file. They are made in short turns, so that no edit waits for one."""

import asyncio
import json
import time
from collections.abc import Iterable
from typing import Any

from lsprotocol import converters, types

from .answers import TEXT_HAS_CHANGED, Encoded

_TURN = 0.0002  # seconds. An edit takes a dozen turns of the event loop to come in.

_plain = converters.get_converter().unstructure


class LongLists:
    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], int | None] = {}

    async def encoded(
        self, request: tuple[str, str], version: int | None, items: Iterable[Any]
    ) -> Encoded | types.ResponseError:
        """`request` is a method and a URI. It gives way to the same one about a later version.

        A tuple among the items stands for its elements.
        """
        self._latest[request] = version
        pieces, turn_ends = [], time.perf_counter() + _TURN
        for item in items:
            flat = item if isinstance(item, tuple) else [_plain(item)]
            pieces.append(json.dumps(flat)[1:-1])
            if time.perf_counter() > turn_ends:
                await asyncio.sleep(0)
                if self._latest[request] != version:
                    return TEXT_HAS_CHANGED
                turn_ends = time.perf_counter() + _TURN
        return Encoded(f"[{','.join(pieces)}]")

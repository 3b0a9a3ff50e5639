import asyncio
import itertools
import json

import pytest
from lsprotocol import types
from scarc_lsp.protocol.long_lists import LongLists

pytestmark = pytest.mark.asyncio


async def test_items_are_spelt_as_the_protocol_has_them():
    encoded = await LongLists().encoded(("m", "u"), 1, iter([types.FoldingRange(1, 2), (3, 4)]))
    assert json.loads(encoded) == [{"startLine": 1, "endLine": 2}, 3, 4]


async def test_a_list_lets_other_work_run_and_gives_way_to_one_of_a_later_text():
    lists = LongLists()
    endless = asyncio.create_task(lists.encoded(("m", "u"), 1, itertools.repeat((0,))))
    await asyncio.sleep(0)
    assert await lists.encoded(("m", "u"), 2, iter([])) == "[]"
    assert (await endless).code == types.LSPErrorCodes.ContentModified

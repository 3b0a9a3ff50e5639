import pytest

from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.protocol import INVALID_PARAMS, RpcError

pytestmark = pytest.mark.asyncio
DEPLOY = {"name": "deploy", "inputSchema": {}}


def paged(pages):
    async def list_tools(params):
        if params.get("cursor") not in pages:
            raise RpcError(INVALID_PARAMS, "no such cursor")
        return pages[params.get("cursor")]

    return list_tools


@pytest.mark.parametrize(
    ("pages", "found"),
    [
        ({None: {"nextCursor": ""}, "": {"tools": [DEPLOY]}}, DEPLOY),
        ({None: {"nextCursor": 0}, 0: {"tools": [DEPLOY]}}, DEPLOY),
        ({None: {"nextCursor": None}}, {}),
        ({None: {"nextCursor": ""}}, {}),
        ({None: {"nextCursor": "2"}, "2": {"nextCursor": ""}, "": {"nextCursor": "2"}}, {}),
    ],
)
async def test_only_a_missing_cursor_ends_the_list(pages, found):
    assert await Catalogue().tool_for(DEPLOY, paged(pages)) == found


async def test_a_list_without_an_end_is_an_error():
    with pytest.raises(RpcError, match="limit"):
        await Catalogue().tool_for(
            DEPLOY, paged({None: {"nextCursor": "2"}, "2": {"nextCursor": "2"}})
        )


async def test_a_list_that_was_asked_for_before_a_change_is_not_kept():
    catalogue = Catalogue()
    learn = catalogue.learner({})
    catalogue.expire()
    learn({"tools": [DEPLOY]})
    assert await catalogue.tool_for(DEPLOY, paged({None: {}})) == {}

"""A server with money in it. Its arguments: `http`, `stateless`, and a bundle to gate it with."""

import sys

from mcp.server import MCPServer
from typing_extensions import TypedDict

from scarc import Gate
from scarc.integrations.mcp import protect
from tests.integrations.proxy.server import serve

server = MCPServer("bank", log_level="ERROR")


class Order(TypedDict):
    order_id: str
    status: str


@server.tool()
def get_order(order_id: str) -> Order:
    return {"order_id": order_id, "status": "pending" if order_id == "W1" else "shipped"}


@server.tool()
def cancel_order(order_id: str) -> str:
    return "cancelled"


@server.tool()
def refund(amount: int = 100) -> str:
    return "refunded"


if __name__ == "__main__":
    if "--gate" in sys.argv:
        protect(server, Gate.load(*sys.argv[-2:]))
    if "http" in sys.argv:
        serve(server.streamable_http_app(stateless_http="stateless" in sys.argv))
    else:
        server.run()

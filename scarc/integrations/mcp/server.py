"""A gate inside a server that is written with the official SDK."""

from dataclasses import replace
from typing import Any, TypeVar

from mcp.server import MCPServer, Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from pydantic import BaseModel

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import Checkpoint, ContextOption
from scarc.integrations.defaults import with_defaults
from scarc.integrations.mcp.approval import Approvals, Elicit, takes_forms, without_approval
from scarc.integrations.mcp.catalogue import Catalogue, Params
from scarc.integrations.mcp.results import call_id, finish_with, run_name
from scarc.integrations.validated import as_json, validated
from scarc.rules.values import Json

AnyServer = TypeVar("AnyServer", bound=MCPServer[Any] | Server[Any])
Request = ServerRequestContext[Any, Any]


def protect(server: AnyServer, gate: Gate, *, context: ContextOption = None) -> AnyServer:
    """Gates every tool of `server`, those added later too, and returns it.

    A `context` function that takes an argument gets the ServerRequestContext.
    """
    if not isinstance(server, MCPServer | Server):
        raise TypeError(f"expected the SDK's MCPServer or Server, not {type(server).__name__}")
    server.middleware.append(_Middleware(server, Checkpoint(gate, context)))
    return server


class _Middleware:
    def __init__(self, server: MCPServer[Any] | Server[Any], checkpoint: Checkpoint) -> None:
        self._server = server
        self._checkpoint = checkpoint
        self._catalogue = Catalogue()
        self._approvals = Approvals()

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        if ctx.method == "tools/list":
            self._catalogue.learn(page := _on_the_wire(await call_next(ctx)))
            return page
        call = ctx.params or {}
        if ctx.method != "tools/call" or not isinstance(call.get("name"), str):
            return await call_next(ctx)
        args = await self._arguments(ctx, call, call_next)
        run = ctx.request.headers.get("mcp-session-id", "") if ctx.request else ""
        attempt = self._checkpoint.begin(
            call["name"], args, ctx, run_name(run), call_id(ctx.request_id)
        )
        if attempt.verdict.blocked:
            answer = await self._approvals.appeal(attempt, call, _elicitor(ctx))
            if answer is not None:
                return answer
            ctx = replace(ctx, params=without_approval(call))
        return await _run(attempt, ctx, call_next)

    async def _arguments(self, ctx: Request, call: Params, call_next: CallNext) -> Json:
        async def list_tools(params: dict[str, Json]) -> Params:
            return _on_the_wire(await call_next(replace(ctx, method="tools/list", params=params)))

        args = call.get("arguments")
        args = {} if args is None else args
        if isinstance(self._server, MCPServer) and isinstance(args, dict):
            tool = self._server._tool_manager.get_tool(call["name"])
            if tool:
                model = validated(
                    tool.fn_metadata.pre_parse_json(args), [tool.fn_metadata.arg_model]
                )
                return with_defaults(args, tool.parameters) if model is None else as_json(model)
        return with_defaults(args, await self._catalogue.schema_for(call, list_tools))


async def _run(attempt: Attempt, ctx: Request, call_next: CallNext) -> HandlerResult:
    try:
        result = await call_next(ctx)
    except BaseException as error:
        attempt.fail(error)
        raise
    finish_with(attempt, _on_the_wire(result))
    return result


def _elicitor(ctx: Request) -> Elicit | None:
    async def elicit(form: dict[str, Json]) -> Params:
        message, schema = form["message"], form["requestedSchema"]
        return _on_the_wire(await ctx.session.elicit_form(message, schema, ctx.request_id))

    can_ask = takes_forms(_on_the_wire(ctx.session.client_capabilities))
    return elicit if can_ask and ctx.session.can_send_request else None


def _on_the_wire(value: BaseModel | dict[str, Any] | None) -> dict[str, Json]:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, mode="json", exclude_none=True)
    return value or {}

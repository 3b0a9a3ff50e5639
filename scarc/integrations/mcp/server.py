"""A gate inside a server that is written with the official SDK."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from mcp import MCPError
from mcp.server import MCPServer, Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from pydantic import BaseModel
from starlette.applications import Starlette

from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import Checkpoint, ContextOption
from scarc.integrations.defaults import with_defaults
from scarc.integrations.mcp.approval import Approvals, Elicit, takes_forms, without_approval
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.cookie import giving_cookies
from scarc.integrations.mcp.http_runs import HttpRuns
from scarc.integrations.mcp.protocol import Params, RpcError
from scarc.integrations.mcp.results import call_id, finish_with, warning_parts
from scarc.integrations.mcp.runs import named_run, new_name
from scarc.integrations.mcp.tasks import Tasks
from scarc.integrations.validated import as_json, validated
from scarc.rules.call import Call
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
    _give_cookies(server)
    return server


def _give_cookies(server: MCPServer[Any] | Server[Any]) -> None:
    """The SDK's own middleware cannot set an HTTP header, so the app gets one when it is made."""
    make_app = server.streamable_http_app

    @wraps(make_app)
    def with_cookies(**options: Any) -> Starlette:
        app = make_app(**options)
        app.add_middleware(giving_cookies)
        return app

    vars(server)["streamable_http_app"] = with_cookies


class _Middleware:
    def __init__(self, server: MCPServer[Any] | Server[Any], checkpoint: Checkpoint) -> None:
        self._server = server
        self._checkpoint = checkpoint
        self._approvals = Approvals()
        self._tasks = Tasks(checkpoint.gate)
        self._http_runs = HttpRuns(checkpoint.gate)
        self._runs: WeakKeyDictionary[object, str] = WeakKeyDictionary()

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        call = ctx.params or {}
        if ctx.method.startswith("tasks/"):
            self._tasks.follow(ctx.method, call, result := _on_the_wire(await call_next(ctx)))
            return result
        if ctx.method != "tools/call" or not isinstance(call.get("name"), str):
            return await call_next(ctx)
        args, output_schema = await self._read(ctx, call, call_next)
        run, id = self._run_of(ctx, call), call_id(ctx.request_id)
        attempt = self._checkpoint.begin(call["name"], args, ctx, run, id)
        if attempt.verdict.blocked:
            answer = await self._approvals.appeal(attempt, call, run, _elicitor(ctx))
            if answer is not None:
                return answer
            ctx = replace(ctx, params=without_approval(call))
        try:
            result = _on_the_wire(await call_next(ctx))
        except BaseException as error:
            attempt.fail(error)
            raise
        finish_with(attempt, result)
        self._tasks.note(Call(call["name"], args, run=run, id=id), result)
        if warning := attempt.verdict.warning:
            for key, part in warning_parts(result, warning, output_schema).items():
                joined = result[key] + part if isinstance(part, list) else result[key] | part
                result = result | {key: joined}
        return result

    async def _read(self, ctx: Request, call: Params, call_next: CallNext) -> tuple[Json, Json]:
        """The arguments that the tool will get, and its output schema."""

        async def list_tools(params: dict[str, Json]) -> Params:
            with _sdk_errors():
                return _on_the_wire(
                    await call_next(replace(ctx, method="tools/list", params=params))
                )

        args = call.get("arguments")
        args = {} if args is None else args
        if isinstance(self._server, MCPServer) and isinstance(args, dict):
            tool = self._server._tool_manager.get_tool(call["name"])
            if tool:
                model = validated(
                    tool.fn_metadata.pre_parse_json(args), [tool.fn_metadata.arg_model]
                )
                args = with_defaults(args, tool.parameters) if model is None else as_json(model)
                return args, tool.output_schema
        try:
            # Listed anew each time: it may differ by client, and its changes do not pass by here.
            listed = await Catalogue().tool_for(call, list_tools)
        except RpcError as error:
            raise MCPError(error.code, error.message, error.data) from None
        return with_defaults(args, listed.get("inputSchema")), listed.get("outputSchema")

    def _run_of(self, ctx: Request, call: Params) -> str:
        if http := ctx.request:
            return self._http_runs.name_of(call, http, http.query_params.get("session_id", ""))
        return named_run(call) or self._runs.setdefault(_connection(ctx) or self, new_name())


def _connection(ctx: Request) -> object:
    """What lasts as long as a client's stream. The SDK shows handlers nothing that does."""
    request = ctx.session._request_outbound
    request = getattr(request, "_inner", request)
    in_process = getattr(getattr(request, "_back_notify", None), "__self__", None)
    return getattr(request, "_dispatcher", in_process)


@contextmanager
def _sdk_errors() -> Iterator[None]:
    try:
        yield
    except MCPError as error:
        raise RpcError(error.code, error.message, error.data) from None


def _elicitor(ctx: Request) -> Elicit | None:
    async def elicit(form: dict[str, Json]) -> Params:
        message, schema = form["message"], form["requestedSchema"]
        with _sdk_errors():
            return _on_the_wire(await ctx.session.elicit_form(message, schema, ctx.request_id))

    can_ask = takes_forms(_on_the_wire(ctx.session.client_capabilities))
    return elicit if can_ask and ctx.session.can_send_request else None


def _on_the_wire(value: BaseModel | dict[str, Any] | None) -> dict[str, Json]:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, mode="json", exclude_none=True)
    return value or {}

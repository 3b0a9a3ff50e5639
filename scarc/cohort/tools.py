"""Tools, from Python functions and from MCP servers."""

import copy
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from anyio.from_thread import start_blocking_portal
from pydantic import PydanticUserError, TypeAdapter, validate_call

from scarc import InputError, ScarcError
from scarc.cohort.deadline import Overdue, deadline
from scarc.cohort.documents import encodable
from scarc.integrations.defaults import with_defaults
from scarc.integrations.returned import returned

Args: TypeAlias = dict[str, Any]


class Tool(NamedTuple):
    """`run` takes arguments that fit the JSON Schema, and raises where the call fails."""

    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[Args], Any]

    def completed(self, sent: Args) -> Args:
        """Else a call could reach a forbidden default by leaving the argument out."""
        args: Args = with_defaults(sent, self.schema)
        for name, part in self.schema.get("properties", {}).items():
            if isinstance(part, dict) and "default" in part:
                args.setdefault(name, None)  # so that a check can look it up
        return args


@dataclass(frozen=True)
class McpServer:
    """Started by `command`, or reached at `url`. It inherits few variables: add to `env`."""

    command: Sequence[str] = ()
    url: str = ""
    env: dict[str, str] = field(default_factory=dict)
    cwd: Path | None = None

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url) or isinstance(self.command, str):
            raise InputError("an MCP server needs either a command (a list of words) or a url")


ToolSource: TypeAlias = Tool | McpServer | Callable[..., Any]


class _Reported(Exception):
    """An MCP result with `isError`."""


class _Disconnected(ScarcError):
    """An MCP server is gone, which is no evidence about the call."""


def execute(
    tool: Tool, args: Args, timeout: float
) -> tuple[Literal["ok", "failure", "unknown"], str]:
    """The status, and the output or the error as text. Many tools return their errors."""
    try:
        with deadline(timeout):
            output = tool.run(copy.deepcopy(args))
    except Overdue as error:
        return "unknown", str(error)
    except _Disconnected:
        raise
    except _Reported as error:
        return "failure", encodable(str(error))
    except (Exception, SystemExit) as error:
        return "failure", encodable(f"{type(error).__name__}: {error}")
    text = encodable(_as_text(output))
    return "failure" if returned(text)[1] else "ok", text


def _as_text(output: Any) -> str:
    try:
        return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(output)


@contextmanager
def opened(sources: Iterable[ToolSource], timeout: float) -> Iterator[dict[str, Tool]]:
    """The tools by name. Servers run until the block ends."""
    with ExitStack() as stack:
        tools: dict[str, Tool] = {}
        for source in sources:
            if isinstance(source, McpServer):
                found = _mcp_tools(source, stack, timeout)
            else:
                found = [source if isinstance(source, Tool) else _function_tool(source, stack)]
            for tool in found:
                if tools.setdefault(tool.name, tool) is not tool:
                    raise InputError(f"two tools are called {tool.name!r}")
        if not tools:
            raise InputError("a cohort needs at least one tool")
        try:
            yield tools
        finally:
            stack.close()  # told of an error, an event loop would cancel a server's shutdown


def _function_tool(function: Callable[..., Any], stack: ExitStack) -> Tool:
    if not inspect.isroutine(function):
        raise InputError(f"{function!r} is not a function, a Tool or an McpServer")
    try:
        schema = TypeAdapter(cast(Any, function)).json_schema()
        call = validate_call(function)  # makes the paths, enums and models that it asks for
    except (PydanticUserError, NameError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"tool {function.__name__} has no JSON Schema: {cause}") from None
    if schema.get("type") != "object":
        raise InputError(f"tool {function.__name__} must take all its arguments by name")
    name, description = function.__name__, inspect.getdoc(function) or ""
    if not inspect.iscoroutinefunction(function):
        return Tool(name, description, schema, lambda args: call(**args))
    wait = _event_loop(stack)
    return Tool(name, description, schema, lambda args: wait(lambda: call(**args)))


def _event_loop(stack: ExitStack) -> Callable[[Callable[[], Any]], Any]:
    """Runs coroutines on a thread of their own, and cancels one whose caller stops waiting."""
    portal = stack.enter_context(start_blocking_portal())

    def wait(start: Callable[[], Any]) -> Any:
        future = portal.start_task_soon(start)
        try:
            return future.result()
        finally:
            future.cancel()

    return wait


def _mcp_tools(server: McpServer, stack: ExitStack, timeout: float) -> list[Tool]:
    from mcp import Client, MCPError, StdioServerParameters
    from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT

    label = server.url.partition("?")[0] or server.command[0]
    program, *words = server.command or [""]
    process = StdioServerParameters(command=program, args=words, env=server.env, cwd=server.cwd)
    portal = stack.enter_context(start_blocking_portal())
    try:
        connection = Client(server.url or process, read_timeout_seconds=max(timeout, 60))
        session = portal.wrap_async_context_manager(connection)
        client = session.__enter__()
        stack.callback(_hang_up, session)
        listed = portal.call(_listing, client)
    except Exception as error:
        raise InputError(f"cannot use the MCP server {label}: {_cause(error)}") from None

    def runner(name: str) -> Callable[[Args], str]:
        def run(args: Args) -> str:
            try:
                result = portal.call(client.call_tool, name, args, timeout)
            except MCPError as error:
                if error.code == REQUEST_TIMEOUT:
                    raise Overdue(timeout) from None
                if error.code == CONNECTION_CLOSED:
                    raise _Disconnected(f"the MCP server {label} closed the connection") from None
                raise _Reported(error.message) from None
            except Exception as error:
                raise _Disconnected(f"the MCP server {label} failed: {_cause(error)}") from None
            text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in result.content)
            if result.is_error:
                raise _Reported(text)
            return text or _as_text(result.structured_content)

        return run

    return [Tool(t.name, t.description or "", t.input_schema, runner(t.name)) for t in listed]


def _hang_up(session: AbstractContextManager[Any]) -> None:
    with suppress(Exception):  # the call that met a broken connection has reported it
        session.__exit__(None, None, None)


async def _listing(client: Any) -> list[Any]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error)

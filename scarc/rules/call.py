"""One tool call and how it ended: the flat form that traces are read into."""

from typing import Literal, NamedTuple, TypeAlias

from scarc.rules.values import Json

Status: TypeAlias = Literal["ok", "failure", "refused", "blocked", "unknown"]

# Examples and replays must give the same answer on every machine.
EXAMPLE_CONTEXT = {"cwd": "/project", "home": "/home/user"}


class Call(NamedTuple):
    """`args` is a JSON object, or the text as it was sent where that is not one."""

    tool: str
    args: Json
    status: Status = "unknown"
    error: str = ""
    run: str = ""
    context: dict[str, Json] | None = None
    time: str = ""
    rules: tuple[str, ...] = ()
    generation: int | None = None

    @property
    def failed(self) -> bool:
        return self.status in ("failure", "refused")

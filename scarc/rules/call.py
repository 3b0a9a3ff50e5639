"""A tool call: as it is asked for, and with how it ended, which is what traces are read into."""

from collections.abc import Mapping
from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

from scarc.rules.values import Json

Status: TypeAlias = Literal["ok", "failure", "refused", "blocked", "unknown"]
_SPELLINGS: dict[Status, str] = {
    "ok": "ok success succeeded successful completed done passed pass true",
    "failure": "failure failed fail error errored timeout false cancelled canceled interrupted",
    "refused": "refused denied rejected",
    "blocked": "blocked",
    "unknown": "unknown pending running skipped",
}
STATUS_SPELLED = {word: status for status, words in _SPELLINGS.items() for word in words.split()}


class _Unsupplied(Enum):
    NO_RESULT = "no result"


NO_RESULT: Json = _Unsupplied.NO_RESULT  # nobody supplied one, which is not the same as `None`


class Request(NamedTuple):
    """A call that is to be judged. `args` is a mapping, or the text as it was sent."""

    tool: str
    args: Json
    context: Mapping[str, Json] | None = None
    run: str = ""
    id: str | None = None
    after: tuple["Call", ...] = ()  # for an example: its run so far


class Call(NamedTuple):
    """A call and how it ended. `args` is a JSON object, or the text sent where that is not one."""

    tool: str
    args: Json
    status: Status = "unknown"
    error: str = ""
    run: str = ""
    context: dict[str, Json] | None = None
    time: str = ""
    rules: tuple[str, ...] = ()
    generation: int | None = None
    id: str | None = None
    result: Json = NO_RESULT
    by: str = ""  # "person", where a person refused it at a prompt
    digest: str = ""  # of the bundle that judged it
    undecided: bool = False  # whether its block rested on something unread or unknown

    @property
    def failed(self) -> bool:
        return self.status in ("failure", "refused")

    @property
    def request(self) -> Request:
        return Request(self.tool, self.args, self.context, self.run, self.id)

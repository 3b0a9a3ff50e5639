"""Calls that the server answers with a task, whose result the client fetches later."""

from scarc.gate.gate import Gate
from scarc.integrations.mcp.protocol import Params, members
from scarc.integrations.mcp.results import ending_of
from scarc.rules.call import Call

_MAX_OPEN = 10_000


class Tasks:
    """The open tasks. Each is on record as unknown, and its run gets the outcome later."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._open: dict[str, Call] = {}

    def note(self, call: Call, result: Params) -> None:
        task = result if result.get("resultType") == "task" else members(result.get("task"))
        if self._gate.reads_runs and isinstance(task.get("taskId"), str):
            self._open[task["taskId"]] = call
            if len(self._open) > _MAX_OPEN:
                del self._open[next(iter(self._open))]

    def follow(self, method: str, params: Params, result: Params) -> None:
        """2025-11-25 has `tasks/result`. Later, the result comes within that of `tasks/get`."""
        if method not in ("tasks/get", "tasks/result"):
            return
        final = result if method == "tasks/result" else members(result.get("result"))
        if final and (call := self._open.pop(str(params.get("taskId")), None)):
            status, error, supplied = ending_of(final)
            self._gate.recall(
                call.run, [call._replace(status=status, error=error, result=supplied)]
            )

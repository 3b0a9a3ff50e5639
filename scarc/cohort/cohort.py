"""One generation of a cohort, from its start to its result."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from scarc import ScarcError
from scarc.cohort.journal import Round, journal_for
from scarc.cohort.loop import Loop
from scarc.cohort.result import Result, result_of
from scarc.cohort.scars import Scars
from scarc.cohort.server import Server
from scarc.cohort.setup import Setup
from scarc.cohort.tools import McpServer, opened

_KEY_VARIABLES = ("API_KEY", "_TOKEN", "_SECRET")


class Cohort(Setup):
    """A cohort that can be run. `Setup` has its arguments."""

    def run(self, seed: int = 0, on_round: Callable[[Round], object] | None = None) -> Result:
        """Runs the folder's next generation, or carries on one of this seed that was cut short."""
        folder = Path(self.folder).absolute()
        with _alone_in(folder), opened(self.tools, self.timeout) as tools:
            identity = {"seed": seed, "task": self.task, "tools": sorted(tools)}
            identity["agents"] = [[agent.name, agent.role] for agent in self.graph.agents]
            journal = journal_for(folder / "runs", identity, self._keys())
            scars = Scars(folder if self.scars else None, self.key, self.trust)
            loop = Loop(self, tools, scars, journal, seed)
            journal.open(identity)
            complete = loop.run(on_round)
            result = result_of(self, journal, loop, complete)
            if complete:
                journal.write("end")
            return result

    def _keys(self) -> list[str]:
        """The models' keys, and others in an environment, which a tool might print."""
        servers = [part for part in (*self.models.values(), self.space) if isinstance(part, Server)]
        given = (tool.env for tool in self.tools if isinstance(tool, McpServer))
        variables = (pair for env in (os.environ, *given) for pair in env.items())
        others = [value for name, value in variables if name.endswith(_KEY_VARIABLES)]
        return [server.api_key for server in servers] + others


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise ScarcError(f"another cohort is running in {folder}; give each its own") from None
    with held:
        yield

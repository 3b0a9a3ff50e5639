"""A cohort's settings, and one generation from its start to its result."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from scarc import InputError, ScarcError
from scarc.cohort.agents import Agent, Edge, Graph
from scarc.cohort.cas import Bandwidth
from scarc.cohort.checks import Check
from scarc.cohort.embedding import Embedder, MiniLM
from scarc.cohort.journal import Round, journal_for
from scarc.cohort.loop import Loop
from scarc.cohort.models import Model
from scarc.cohort.prompts import POLICY
from scarc.cohort.result import Result, result_of
from scarc.cohort.retrieval import Corpus, Search
from scarc.cohort.scars import Scars
from scarc.cohort.server import Server
from scarc.cohort.tools import Args, McpServer, ToolSource, opened

_KEY_VARIABLES = ("API_KEY", "_TOKEN", "_SECRET")


@dataclass
class Cohort:
    """`verify(tool, args, output)` says whether a call that worked is a discovery.

    `models` is by role. Without `agents`, there is one agent for each role that has a model.
    """

    task: str
    tools: Sequence[ToolSource]
    verify: Callable[[str, Args, str], object]
    models: Mapping[str, Model]
    corpus: Corpus | None = None
    _: KW_ONLY
    agents: Sequence[Agent] | None = None
    edges: Sequence[Edge] | None = None
    checks: Sequence[Check] = ()
    policy: str = POLICY
    cas: Bandwidth = field(default_factory=Bandwidth)
    search: Search = field(default_factory=Search)
    embedder: Embedder | None = None
    rounds: int = 150
    token_cap: int | None = None
    timeout: float = 60
    memory: int = 12
    scars: bool = True
    compile_after: int = 5
    folder: str | Path = "cohort"
    key: str | Path | None = None
    trust: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("rounds", "token_cap", "timeout", "memory", "compile_after"):
            if getattr(self, name) is not None and not 0 < getattr(self, name) < 1e12:
                raise InputError(f"{name} must be above 0 and finite")
        if not self.task.strip():
            raise InputError("the task is empty")
        if any(map(inspect.iscoroutinefunction, [self.verify, *self.checks])):
            raise InputError("verify and checks must be plain functions, not async")
        if self.agents is None:
            roles: list[Any] = list(self.models)  # the graph checks them
            if "validator" not in roles:
                raise InputError("no model is called 'validator'; to run without, list the agents")
            self.agents = [Agent(role, role) for role in roles]
        self.graph = Graph(self.agents, self.edges, self.models)
        if self.graph.playing("broker") and self.corpus is None:
            raise InputError("a broker needs a corpus")
        if self.corpus and self.embedder and self.embedder.name != self.corpus.embedder.name:
            raise InputError("the corpus was embedded by another embedder than the cohort's")
        self.space = self.corpus.embedder if self.corpus else self.embedder or MiniLM()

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

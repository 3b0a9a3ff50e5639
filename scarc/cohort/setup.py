"""A cohort's settings, checked."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from scarc import InputError
from scarc.cohort.agents import Agent, Edge, Graph
from scarc.cohort.cas import Bandwidth
from scarc.cohort.checks import Check
from scarc.cohort.embedding import Embedder, MiniLM
from scarc.cohort.models import Model
from scarc.cohort.prompts import POLICY
from scarc.cohort.retrieval import Corpus, Search
from scarc.cohort.tools import Args, ToolSource


@dataclass
class Setup:
    """The task, the tools and the agents of a cohort.

    `verify(tool, args, output)` says whether a call that worked is a discovery.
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

"""A cohort from a TOML file. Paths, modules and commands are relative to the file's folder."""

import pkgutil
import sys
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scarc import InputError
from scarc.cohort.agents import Agent, Edge
from scarc.cohort.cas import Bandwidth
from scarc.cohort.checks import Command
from scarc.cohort.cohort import Cohort
from scarc.cohort.documents import arxiv_documents, read_documents
from scarc.cohort.embedding import Embedder, MiniLM, RemoteEmbedder
from scarc.cohort.models import ChatModel
from scarc.cohort.retrieval import RELEVANCE, Corpus, Method, Search
from scarc.cohort.tools import McpServer


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _CorpusTable(_Table):
    path: str | None = None
    arxiv: str | None = None
    arxiv_url: str | None = None
    arxiv_limit: Annotated[int, Field(gt=0, le=30_000)] = 200
    method: Method = "cnr"
    k: Annotated[int, Field(gt=0)] = 3
    relevance: Annotated[float, Field(ge=0, le=1, alias="lambda")] = RELEVANCE


class _File(_Table):
    task: str
    verify: str | list[str]
    models: dict[str, ChatModel]
    tools: list[str] = []
    mcp: list[McpServer] = []
    checks: list[str | list[str]] = []
    corpus: _CorpusTable | None = None
    embedder: RemoteEmbedder | None = None
    minilm: str | None = None
    folder: str = "cohort"
    key: str | None = None
    trust: str | None = None
    # These go to Cohort as they are, which has their defaults.
    agents: list[Agent] | None = None
    edges: list[Edge] | None = None
    cas: Bandwidth | None = None
    policy: str | None = None
    rounds: int | None = None
    token_cap: int | None = None
    timeout: float | None = None
    memory: int | None = None
    scars: bool | None = None
    compile_after: int | None = None


_PLAIN = "agents edges cas policy rounds token_cap timeout memory scars compile_after".split()


def read_config(path: Path, progress: Callable[[str], object] | None = None) -> Cohort:
    """Imports the modules that the file names, so it runs their code."""
    file, home = _parse(path), path.absolute().parent

    def placed(name: str | None) -> Path | None:
        return None if name is None else home / Path(name).expanduser()

    settings: dict[str, Any] = {name: getattr(file, name) for name in _PLAIN}
    settings |= {name: placed(getattr(file, name)) for name in ("folder", "key", "trust")}
    settings["checks"] = [_callable(check, home) for check in file.checks]
    servers = [replace(server, cwd=home / (server.cwd or "")) for server in file.mcp]
    tools = [_callable(name, home) for name in file.tools]
    verify = _callable(file.verify, home)
    embedder = file.embedder or MiniLM(placed(file.minilm))
    if table := file.corpus:
        settings["corpus"] = _corpus(table, placed(table.path), embedder, progress)
        settings["search"] = Search(table.method, table.k, table.relevance)
    given = {name: value for name, value in settings.items() if value is not None}
    return Cohort(file.task, [*tools, *servers], verify, file.models, embedder=embedder, **given)


def _parse(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    except ValidationError as error:
        # Values are left out: one might be an API key.
        raise InputError("\n".join(f"{path}: {_fault(item)}" for item in error.errors())) from None


def _fault(item: Any) -> str:
    setting = ".".join(map(str, item["loc"]))
    if item["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{setting}: {item['msg']}"
    hint = "; api_key_env names the variable that holds a key" * setting.endswith("api_key")
    return f"{setting}: there is no such setting{hint}"


def _callable(name: str | list[str], home: Path) -> Any:
    """`module:function`, or a command as a list of words."""
    if isinstance(name, list):
        return Command(name, home)
    if str(home) not in sys.path:
        sys.path.insert(0, str(home))
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"cannot load {name!r}: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise InputError(f"{name!r} is not a function; write module:function")
    return function


def _corpus(
    table: _CorpusTable,
    path: Path | None,
    embedder: Embedder,
    progress: Callable[[str], object] | None,
) -> Corpus:
    if path is None and not table.arxiv:
        raise InputError("[corpus] needs a path, or an arxiv query")
    documents = read_documents(path) if path else []
    if table.arxiv:
        documents += arxiv_documents(table.arxiv, table.arxiv_limit, table.arxiv_url)
    return Corpus(documents, embedder, progress=progress)

"""A library: files, what they import, and the rules that they declare together."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from scarc.checker.declarations import check_let, check_rule
from scarc.checker.diagnostic import Diagnostic, Source
from scarc.checker.lowering import BROKEN, Binding
from scarc.checker.shapes import Shape, declared_shape
from scarc.checker.suggestion import unknown
from scarc.errors import InputError, RuleError
from scarc.files import read_text
from scarc.rules.limits import MAX_DEPTH, MAX_RULES
from scarc.rules.model import Rule
from scarc.rules.notation import json_text
from scarc.syntax import tree
from scarc.syntax.parser import Chunk, Document, parse
from scarc.syntax.printer import Example
from scarc.syntax.problem import Problem

DEFAULT_RULES = Path("scars")


class DeclaredRule(NamedTuple):
    """A rule and where it is written. Add `offset` to a span in `node` to place it in the file."""

    rule: Rule
    examples: tuple[Example, ...]
    source: Source
    chunk: Chunk
    offset: int
    node: tree.Constraint

    def finding(self, code: str, message: str, advice: str) -> Diagnostic:
        """A warning at the rule's name."""
        name = self.node.name
        problem = Problem(code, name.start, name.end, message, advice, "warning")
        return Diagnostic.of(problem, self.source, self.offset)


@dataclass(eq=False)
class Module:
    """A checked file. Its lets and rules include those that it imports."""

    source: Source
    imports: dict[tree.Import, "Module"] = field(default_factory=dict)
    lets: dict[str, Binding] = field(default_factory=dict)
    rules: list[DeclaredRule] = field(default_factory=list)
    is_checked: bool = False


@dataclass(frozen=True)
class Library:
    modules: list[Module]
    declared: list[DeclaredRule]
    tools: dict[str, Shape]
    diagnostics: list[Diagnostic]

    @property
    def rules(self) -> list[Rule]:
        return [declared.rule for declared in self.declared]

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    def sound(self) -> "Library":
        """Itself, or RuleError."""
        if self.errors:
            raise RuleError(self.errors)
        return self


@dataclass
class Memory:
    """What one load leaves for the next, which then works on changed declarations only."""

    documents: dict[Path | None, Document] = field(default_factory=dict)
    results: dict[tuple[tree.Node, int], Any] = field(default_factory=dict)


def load_library(
    paths: Sequence[Path] = (),
    *,
    texts: Mapping[Path, str] | None = None,
    run_examples: bool = True,
    memory: Memory | None = None,
) -> Library:
    """Loads files and folders. `texts`, by resolved path, stands in for what is on disk."""
    loader = _Loader(texts or {}, run_examples, memory or Memory())
    return loader.library([loader.open(path) for path in rule_files(paths, texts or {})])


def library_from_text(text: str, *, run_examples: bool = True) -> Library:
    """Its imports are relative to the working folder."""
    loader = _Loader({}, run_examples, Memory())
    return loader.library([loader.add("<rules>", None, text.removeprefix("\ufeff"))])


def rule_files(paths: Sequence[Path], unsaved: Iterable[Path] = ()) -> list[Path]:
    """The files that RULES names. Folders are searched to any depth, but not hidden ones."""
    files: dict[Path, Path] = {}
    for path in paths or [DEFAULT_RULES]:
        found = [path]
        if path.is_dir():
            found = sorted(
                file
                for file in path.rglob("*.[sS][cC][aA][rR]")
                if not file.is_dir() and not any(p[0] == "." for p in file.relative_to(path).parts)
            )
        elif not path.exists() and path.resolve() not in unsaved:
            advice = "" if paths else "; `scarc init` or `scarc compile` makes it"
            raise InputError(f"{path} does not exist{advice}")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


@cache
def standard_folder() -> Path:
    import scarc_stdlib

    return Path(scarc_stdlib.__file__).resolve().parent


def standard_modules() -> list[str]:
    return [f"std/{file.stem}" for file in sorted(standard_folder().glob("*.scar"))]


class _Loader:
    def __init__(self, texts: Mapping[Path, str], run_examples: bool, memory: Memory) -> None:
        self._texts = texts
        self._run_examples = run_examples
        self._memory = memory
        self._earlier, memory.results = memory.results, {}
        self._modules: dict[Path | None, Module] = {}
        self._open: list[Module] = []
        self._diagnostics: list[Diagnostic] = []
        self._tools: dict[str, Shape] = {}
        self._tool_scope: list[tree.Tool] = []

    def open(self, path: Path, name: str = "") -> Module:
        real = path.resolve()
        if real in self._modules:
            return self._modules[real]
        text = self._texts[real] if real in self._texts else read_text(path)
        return self.add(name or str(path), real, text)

    def add(self, name: str, path: Path | None, text: str) -> Module:
        """Parses a file and those it imports, and takes in their `Tool` declarations."""
        if text.count("Constraint ") > MAX_RULES and text.count("}") > MAX_RULES:
            raise InputError(f"{name} is past the limit of {MAX_RULES:,} rules")
        document = self._memory.documents.get(path)
        if document is None or document.text != text:
            document = self._memory.documents[path] = parse(text, document)
        is_standard = path is not None and path.parent == standard_folder()
        module = self._modules[path] = Module(Source(name, path, document, is_standard))
        self._open.append(module)
        for offset, chunk in document.placed():
            problems = list(chunk.problems)
            for node in chunk.declarations:
                if isinstance(node, tree.Import):
                    problems += self._import(module, node)
                elif isinstance(node, tree.Tool):
                    problems += self._declare(node)
            self._report(problems, module, offset)
        self._open.pop()
        return module

    def library(self, named: list[Module]) -> Library:
        modules = list(self._modules.values())
        for module in modules:
            self._check(module)
        # A file that another imports comes in through that import alone, so `except` holds.
        imported = {inner for module in modules for inner in module.imports.values()}
        declared = _distinct(rule for root in named if root not in imported for rule in root.rules)
        if len(declared) > MAX_RULES:
            raise InputError(f"the library is past the limit of {MAX_RULES:,} rules")
        self._report_repeated_names(declared)
        order = {module.source: place for place, module in enumerate(modules)}
        self._diagnostics.sort(key=lambda found: (order[found.source], found.start))
        return Library(modules, declared, self._tools, self._diagnostics)

    def _import(self, module: Module, node: tree.Import) -> list[Problem]:
        written, span = str(node.path.value), (node.path.start, node.path.end)
        if written.startswith("std/"):
            name = written.removesuffix(".scar")
            if name not in standard_modules():
                message = f"the standard library has no {json_text(written)}"
                return [unknown("import", node.path, message, name, standard_modules(), json_text)]
            path = standard_folder() / f"{name.removeprefix('std/')}.scar"
        else:
            folder = module.source.path.parent if module.source.path else Path.cwd()
            path = folder / written.replace("\0", "")
            if not written.endswith(".scar") and not os.path.isfile(path):
                path = Path(f"{path}.scar")
            name = os.path.normpath(Path(module.source.name).parent / os.path.relpath(path, folder))
        try:
            if len(self._open) > MAX_DEPTH:
                raise InputError(f"imports are nested past the limit of {MAX_DEPTH} levels")
            inner = self.open(path, name)
        except InputError as error:
            advice = "a path is relative to this file, unless it begins with `std/`"
            return [Problem("import", *span, str(error), advice)]
        if inner in self._open:
            message = f"{inner.source.name} imports this file in turn"
            return [Problem("import", *span, message, "move what both need into a third file")]
        module.imports[node] = inner
        return []

    def _declare(self, node: tree.Tool) -> list[Problem]:
        problems: list[Problem] = []
        shape = declared_shape(node.fields, problems)
        if self._tools.setdefault(node.name.text, shape) != shape:
            message = f"the tool `{node.name.text}` is declared twice, in different ways"
            span = node.name.start, node.name.end
            problems.append(Problem("duplicate", *span, message, "keep one of the declarations"))
        self._tool_scope.append(node)
        return problems

    def _check(self, module: Module) -> None:
        if module.is_checked:
            return
        module.is_checked = True
        # The standard rules fit many hosts' tools, whatever this library declares.
        tools = {} if module.source.is_standard else self._tools
        scope = hash((*self._tool_scope, self._run_examples))
        own_lets: set[str] = set()
        for offset, chunk in module.source.document.placed():
            if chunk.problem:
                scope = hash((scope, *_broken_lets(chunk, module.lets)))
            for node in chunk.declarations:
                problems: Sequence[Problem] = ()
                if isinstance(node, tree.Constraint):
                    rule, examples, problems = self._once(node, scope, self._rule, module, tools)
                    if rule:
                        declared = DeclaredRule(rule, examples, module.source, chunk, offset, node)
                        module.rules.append(declared)
                elif isinstance(node, tree.Let):
                    binding, problems = self._once(node, scope, check_let, module.lets)
                    if node.name.name in own_lets:
                        message = f"`@{node.name.name}` is defined twice in this file"
                        span = node.name.start, node.name.end
                        problems = [*problems, Problem("duplicate", *span, message, "rename one")]
                    own_lets.add(node.name.name)
                    module.lets[node.name.name] = binding
                    scope = hash((scope, node))
                elif isinstance(node, tree.Import) and node in module.imports:
                    inner = module.imports[node]
                    problems = self._bring_in(module, node, inner, own_lets)
                    scope = hash((scope, repr(inner.lets)))
                if problems:
                    self._report(problems, module, offset)

    def _rule(self, node: tree.Constraint, module: Module, tools: Mapping[str, Shape]) -> Any:
        run_examples = self._run_examples and not module.source.is_standard
        return check_rule(node, module.lets, tools, run_examples=run_examples)

    def _once(self, node: tree.Node, scope: int, check: Callable[..., Any], *given: Any) -> Any:
        key = node, scope
        result = self._memory.results[key] = self._earlier.get(key) or check(node, *given)
        return result

    def _bring_in(
        self, module: Module, node: tree.Import, inner: Module, own_lets: set[str]
    ) -> list[Problem]:
        self._check(inner)
        module.lets.update({name: let for name, let in inner.lets.items() if name not in own_lets})
        excepted = {word.text for word in node.excepted}
        module.rules += _distinct(one for one in inner.rules if one.rule.name not in excepted)
        names = {one.rule.name for one in inner.rules}
        message = f"{json_text(node.path.value)} has no rule of this name"
        return [
            unknown("unknown-name", word, message, word.text, sorted(names))
            for word in node.excepted
            if word.text not in names
        ]

    def _report_repeated_names(self, declared: list[DeclaredRule]) -> None:
        first: dict[str, DeclaredRule] = {}
        for one in sorted(declared, key=lambda one: not one.source.is_standard):
            other = first.setdefault(one.rule.name, one)
            if other is not one:
                line, _ = other.source.position(other.offset + other.node.start)
                message = (
                    f"there is already a rule `{one.rule.name}`, at {other.source.name}:{line}"
                )
                advice = "rename it, or leave the other out with `import … except`"
                name = one.node.name
                problem = Problem("duplicate", name.start, name.end, message, advice)
                self._diagnostics.append(Diagnostic.of(problem, one.source, one.offset))

    def _report(self, problems: Iterable[Problem], module: Module, offset: int) -> None:
        self._diagnostics += [Diagnostic.of(one, module.source, offset) for one in problems]


def _distinct(rules: Iterable[DeclaredRule]) -> list[DeclaredRule]:
    """A file that is imported along two ways declares its rules once."""
    return list({(one.source, one.offset, one.node): one for one in rules}.values())


def _broken_lets(chunk: Chunk, lets: dict[str, Binding]) -> list[str]:
    """A let with a syntax error still has its name, so that its uses report nothing more."""
    names: list[str] = re.findall(r"(?m)^\s*let\s+@(\w+)", chunk.text)
    lets.update(dict.fromkeys(names, BROKEN))
    return names

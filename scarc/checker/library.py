"""A library: files, what they import, and the rules that they declare together."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from scarc.checker.cache import CheckCache, Recheck
from scarc.checker.catalog import Catalog
from scarc.checker.diagnostic import Diagnostic, Source
from scarc.checker.imports import IMPORT_ADVICE, imported_file, standard_folder
from scarc.checker.lowering import BROKEN, Binding
from scarc.checker.shapes import Shape, tool_shape
from scarc.checker.suggestion import unknown
from scarc.collector import collector_paused
from scarc.errors import InputError, RuleError
from scarc.files import files_under, read_text
from scarc.rules.call import Request
from scarc.rules.limits import MAX_DEPTH, MAX_RULES
from scarc.rules.model import Rule
from scarc.rules.notation import json_text
from scarc.syntax import tree
from scarc.syntax.parser import Chunk, parse
from scarc.syntax.printer import Example
from scarc.syntax.problem import Problem

Examples: TypeAlias = Mapping[str, Sequence[Request]]

DEFAULT_RULES = Path("scars")

_TOO_MANY_RULES = f"is past the limit of {MAX_RULES:,} rules"
_RULE_HEADING = re.compile(r"Constraint\s+\w+\s*\{")
_SHORTEST_RULE = len("Constraint a{block(b)}")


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


@dataclass(eq=False, repr=False)
class Module:
    """A checked file. Its lets and rules include those that it imports."""

    source: Source
    imports: dict[tree.Import, "Module"] = field(default_factory=dict)
    lets: dict[str, Binding] = field(default_factory=dict)
    rules: list[DeclaredRule] = field(default_factory=list)
    unsound: set[str] = field(default_factory=set)  # rules that an error leaves out
    is_checked: bool = False


@dataclass(frozen=True, repr=False)
class Library:
    modules: list[Module]
    declared: list[DeclaredRule]
    tools: dict[str, Shape]
    diagnostics: list[Diagnostic]
    catalog: Catalog = field(default_factory=Catalog)

    def main_name(self, tool: str) -> str:
        """The name that the library's aliases give a tool, which without one is its own."""
        return self.catalog.aliases.main_name(tool)

    @property
    def rules(self) -> list[Rule]:
        return [declared.rule for declared in self.declared]

    @property
    def examples(self) -> Examples:
        """The calls of each rule's `expect` lines, by the rule's name."""
        return {one.rule.name: [each.request for each in one.examples] for one in self.declared}

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    def diagnostics_in(self, declared: DeclaredRule) -> list[Diagnostic]:
        start, end = declared.offset + declared.node.start, declared.offset + declared.node.end
        found = self.diagnostics
        return [one for one in found if one.source is declared.source and start <= one.start < end]

    def sound(self) -> "Library":
        """Itself, or RuleError."""
        if self.errors:
            raise RuleError(self.errors)
        return self


def load_library(
    paths: Sequence[Path] = (),
    *,
    texts: Mapping[Path, str] | None = None,
    run_examples: bool = True,
    memory: CheckCache | None = None,
    most_again: int = sys.maxsize,
) -> Library:
    """Loads files and folders. `texts`, by resolved path, stands in for what is on disk.

    Of the unchanged rules whose lets or tools have changed, `most_again` are checked again. The
    others keep their earlier meaning and diagnostics, and are then in `memory.outdated`.
    """
    loader = _Loader(texts or {}, run_examples, memory or CheckCache())
    with collector_paused():
        named = [loader.open(path) for path in rule_files(paths, texts or {})]
        return loader.library(named, most_again)


def library_from_text(text: str, *, run_examples: bool = True) -> Library:
    """Its imports are relative to the working folder."""
    loader = _Loader({}, run_examples, CheckCache())
    as_from_a_file = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    with collector_paused():
        return loader.library([loader.add("<rules>", None, as_from_a_file)])


def rule_files(paths: Sequence[Path], unsaved: Iterable[Path] = ()) -> list[Path]:
    """The files that RULES names. Folders are searched to any depth, but not hidden ones."""
    files: dict[Path, Path] = {}
    for path in paths or [DEFAULT_RULES]:
        found = [path]
        if path.is_dir():
            found = sorted(file for file in files_under(path) if file.suffix.lower() == ".scar")
        elif not path.exists() and path.resolve() not in unsaved:
            advice = "" if paths else "; `scarc init` or `scarc compile` makes it"
            raise InputError(f"{path} does not exist{advice}")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


class _Loader:
    def __init__(self, texts: Mapping[Path, str], run_examples: bool, memory: CheckCache) -> None:
        self._texts = texts
        self._run_examples = run_examples
        self._memory = memory
        self._modules: dict[Path | None, Module] = {}
        self._open: list[Module] = []
        self._diagnostics: list[Diagnostic] = []
        self._catalog = Catalog()

    def open(self, path: Path, name: str = "") -> Module:
        real = path.resolve()
        if real in self._modules:
            return self._modules[real]
        text = self._texts[real] if real in self._texts else read_text(path)
        return self.add(name or str(path), real, text)

    def add(self, name: str, path: Path | None, text: str) -> Module:
        """Parses a file and those it imports, and takes in their tools and aliases."""
        if len(text) > MAX_RULES * _SHORTEST_RULE and len(_RULE_HEADING.findall(text)) > MAX_RULES:
            raise InputError(f"{name} {_TOO_MANY_RULES}")
        document = self._memory.documents[path] = parse(text, self._memory.documents.get(path))
        is_standard = path is not None and path.parent == standard_folder()
        module = self._modules[path] = Module(Source(name, path, document, is_standard))
        self._open.append(module)
        for offset, chunk in document.placed():
            if chunk.problems:
                self._report(chunk.problems, module, offset)
            for node in chunk.declarations:
                if isinstance(node, tree.Import):
                    self._report(self._import(module, node), module, offset)
                elif isinstance(node, tree.Tool):
                    self._report(self._declare(node), module, offset)
                elif isinstance(node, tree.Alias):
                    self._report(self._catalog.aliases.declare(node), module, offset)
        self._open.pop()
        return module

    def library(self, named: list[Module], most_again: int = sys.maxsize) -> Library:
        modules = list(self._modules.values())
        recheck = Recheck(self._memory, self._catalog, self._run_examples, most_again)
        for module in modules:
            self._check(module, recheck)
        # A file that another imports comes in through that import alone, so `except` holds.
        imported = {inner for module in modules for inner in module.imports.values()}
        declared = _distinct(rule for root in named if root not in imported for rule in root.rules)
        if len(declared) > MAX_RULES:
            raise InputError(f"the library {_TOO_MANY_RULES}")
        self._report_repeated_names(declared)
        order = {module.source: place for place, module in enumerate(modules)}
        self._diagnostics.sort(key=lambda found: (order[found.source], found.start))
        return Library(modules, declared, self._catalog.declared, self._diagnostics, self._catalog)

    def _import(self, module: Module, node: tree.Import) -> list[Problem]:
        file = imported_file(node, module.source, self._texts)
        if isinstance(file, Problem):
            return [file]
        span = node.path.start, node.path.end
        if len(self._open) > MAX_DEPTH:
            message = f"imports are nested past the limit of {MAX_DEPTH} levels"
            return [Problem("limit", *span, message, "import the files from one place")]
        try:
            inner = self.open(*file)
        except InputError as error:
            return [Problem("import", *span, str(error), IMPORT_ADVICE)]
        if inner in self._open:
            message = f"{inner.source.name} imports this file in turn"
            return [Problem("import", *span, message, "move what both need into a third file")]
        module.imports[node] = inner
        return []

    def _declare(self, node: tree.Tool) -> list[Problem]:
        problems: list[Problem] = []
        shape = tool_shape(node, problems)
        if self._catalog.declared.setdefault(node.name.text, shape) != shape:
            message = f"the tool `{node.name.text}` is declared twice, in different ways"
            span = node.name.start, node.name.end
            problems.append(Problem("duplicate", *span, message, "keep one of the declarations"))
        return problems

    def _check(self, module: Module, recheck: Recheck) -> None:
        if module.is_checked:
            return
        module.is_checked = True
        source, own_lets = module.source, set[str]()
        for offset, chunk in source.document.placed():
            if chunk.problems:
                _keep_names(chunk, module)
            for node in chunk.declarations:
                problems: Sequence[Problem] = ()
                if isinstance(node, tree.Constraint):
                    checked = recheck.rule(node, module.lets, source.is_standard)
                    rule, is_sound, examples, problems, _, _ = checked
                    if is_sound:
                        module.rules.append(
                            DeclaredRule(rule, examples, source, chunk, offset, node)
                        )
                    else:
                        module.unsound.add(rule.name)
                elif isinstance(node, tree.Let):
                    let = recheck.let(node, module.lets, source.is_standard)
                    module.lets[node.name.name], problems, _, _ = let
                    problems = [*problems, *_repeated_let(node.name, own_lets)]
                    own_lets.add(node.name.name)
                elif isinstance(node, tree.Import) and node in module.imports:
                    self._check(module.imports[node], recheck)
                    problems = self._bring_in(module, node, own_lets)
                if problems:
                    self._report(problems, module, offset)

    def _bring_in(self, module: Module, node: tree.Import, own_lets: set[str]) -> list[Problem]:
        inner = module.imports[node]
        module.unsound |= inner.unsound
        module.lets.update({name: let for name, let in inner.lets.items() if name not in own_lets})
        excepted = {word.text for word in node.excepted}
        module.rules += _distinct(one for one in inner.rules if one.rule.name not in excepted)
        names = {one.rule.name for one in inner.rules} | inner.unsound if excepted else set()
        message = f"{json_text(node.path.value)} has no rule of this name"
        return [
            unknown("unknown-name", word, message, word.text, sorted(names))
            for word in node.excepted
            if word.text not in names
        ]

    def _report_repeated_names(self, declared: list[DeclaredRule]) -> None:
        if len({one.rule.name for one in declared}) == len(declared):
            return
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
    return list({one.node: one for one in rules}.values())


def _repeated_let(name: tree.LetName, earlier: set[str]) -> list[Problem]:
    if name.name not in earlier:
        return []
    message = f"`@{name.name}` is defined twice in this file"
    return [Problem("duplicate", name.start, name.end, message, "rename one of them")]


def _keep_names(chunk: Chunk, module: Module) -> None:
    """What has a syntax error still has its name, so that its uses report nothing more."""
    module.lets.update(dict.fromkeys(re.findall(r"(?m)^[ \t]*let\s+@(\w+)", chunk.text), BROKEN))
    module.unsound.update(re.findall(r"(?m)^[ \t]*Constraint\s+(\w+)", chunk.text))

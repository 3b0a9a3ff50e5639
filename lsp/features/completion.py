"""What can be written at the cursor. The parser says which kinds of word; the library, which."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from scarc.checker.catalog import host_tools
from scarc.checker.imports import imported_file, standard_modules
from scarc.checker.library import DeclaredRule, load_library
from scarc.checker.lowering import CHOICES
from scarc.checker.shapes import ANY, TYPE_NAMES, Shape
from scarc.errors import InputError
from scarc.rules.model import subjects_in
from scarc.rules.notation import can_be_key, json_text, key_text, tool_text
from scarc.syntax import tree
from scarc.syntax.lexer import KEYWORDS
from scarc.syntax.problem import Problem
from scarc.syntax.reader import read

from . import glossary
from .file import File, Span, type_text
from .lets import Scopes
from .snippets import SNIPPETS
from .typing_context import Typing, open_filters, rule_around, subject_before, typing_at

Kind: TypeAlias = Literal[
    "keyword",
    "operator",
    "tool",
    "field",
    "choice",
    "view",
    "let",
    "variable",
    "file",
    "rule",
    "snippet",
]

_SQL_WORDS = {
    "verb": "SELECT INSERT UPDATE DELETE DROP ALTER CREATE TRUNCATE GRANT REVOKE".split(),
    "object": "TABLE INDEX VIEW SCHEMA DATABASE".split(),
}
_PATTERN_OPS = ("matches", "like")
_RULES_READ = 200  # for the arguments of a tool that has no declaration


class Completion(NamedTuple):
    """`text` is as it is written in a file, and `label` is that without its quotes."""

    text: str
    kind: Kind
    detail: str = ""
    about: str = ""
    snippet: str = ""  # what goes in for `text`, with places to fill in

    @property
    def label(self) -> str:
        return self.text[1:-1] if self.text[0] in '"`' and self.text[2:] else self.text


def completions(file: File, at: int) -> tuple[Span, list[Completion]]:
    """The span to replace, and what can go there, likeliest first."""
    offset, chunk = file.chunk_at(at)
    typing = typing_at(chunk.text, at - offset)
    if typing is None:
        return Span(at, at), []
    found = _Completer(file, at, typing, rule_around(chunk.text, at - offset)).all()
    typed = chunk.text[typing.start : at - offset]
    mark = typed[:1] if typed[:1] in '"`@$' else ""
    distinct: dict[tuple[str, str], Completion] = {}
    for one in found:
        if one.text.startswith(mark):
            distinct.setdefault((one.text, one.snippet), one)
    return Span(offset + typing.start, offset + typing.end), list(distinct.values())


class _Completer:
    def __init__(self, file: File, at: int, typing: Typing, rule: tree.Constraint | None) -> None:
        self._file, self._at, self._rule = file, at, rule
        self._tokens, self._expected = typing.tokens, typing.expected
        self._follows_at_once = bool(typing.tokens) and typing.tokens[-1].end == typing.start
        filtered = open_filters(typing.tokens)
        self._scope, self._is_in_filter = file.scope(rule, filtered), bool(filtered)

    def all(self) -> Iterator[Completion]:
        expected = self._expected
        if "EXAMPLE_KEY" in expected:
            for name, shape in self._known_arguments().items():
                yield Completion(json_text(name), "field", type_text(shape))
        elif self._tokens and self._tokens[-1].type == "ELEMENT" and self._follows_at_once:
            yield from _fields(self._scope.element)
            return
        elif "TOOL_NAME" in expected:
            yield from self._tools()
            yield from self._lets("list")
            yield from (Completion(name, "tool", "of a coding agent") for name in host_tools())
        elif "FUNCTION" in expected and "NAME" in expected:
            yield from self._subjects()
        elif "TRUTH" in expected:
            yield from self._values()
        elif self._tokens:
            yield from self._after_last_token()
        if "OP" in expected:
            yield from _entries(glossary.OPERATORS, "operator")
        for terminal, word in {**KEYWORDS, "NOT": "not"}.items():
            if terminal in expected:
                yield Completion(word, "keyword", about=glossary.KEYWORDS[word])
        for name, (terminal, about, body) in SNIPPETS.items():
            if terminal in expected:
                yield Completion(name, "snippet", about, snippet=body)

    def _after_last_token(self) -> Iterator[Completion]:
        last = self._tokens[-1]
        if last.type == "DOT":
            yield from _fields(self._shape_before(len(self._tokens) - 1))
        elif last.type == "IMPORT":
            yield from self._files()
        elif last.type in ("RISK", "MODE"):
            yield from _entries({w: glossary.SETTINGS[w] for w in CHOICES[last.text]}, "choice")
        elif {"NAME", "OPEN_BRACE", "STRING"} <= self._expected:
            yield from (Completion(name, "keyword") for name in TYPE_NAMES)
        elif self._expected == {"NAME"} and last.type != "CONSTRAINT":
            yield from self._imported_rules()

    def _subjects(self) -> Iterator[Completion]:
        for field in _fields(self._scope.element) if self._is_in_filter else ():
            yield field._replace(text="." + field.text)
        yield from _fields(Shape("object", self._known_arguments()))
        yield from self._lets("subject", *(["predicate"] if "NOT" in self._expected else []))
        yield from _entries(glossary.VIEWS | glossary.FUNCTIONS, "view")
        yield from self._variables()

    def _values(self) -> Iterator[Completion]:
        kinds = [token.type for token in self._tokens]
        op = len(kinds) - 1
        while op and kinds[op] not in ("OP", "WORD_OP", "EQUAL"):
            op -= 1
        shape = self._shape_before(op)
        is_in = self._tokens[op].text == "in" and op == len(kinds) - 1
        if not is_in:
            choices = shape.choices or self._sql_words(op)
            yield from (Completion(json_text(choice), "choice") for choice in choices)
            if shape.kind in ("bool", "any"):
                yield from (Completion(word, "keyword") for word in ("true", "false"))
        yield from self._lets("list" if is_in else "value")
        if not is_in:
            yield from self._variables()
        if not is_in and "FUNCTION" in self._expected and self._tokens[op].text not in _PATTERN_OPS:
            for field in _fields(Shape("object", self._known_arguments())):
                yield field._replace(text=f"arg({field.text})")
            yield from self._lets("subject")
            yield from _entries(glossary.VIEWS | glossary.FUNCTIONS, "view")

    def _sql_words(self, op: int) -> list[str]:
        is_of_view = op > 2 and self._shape_before(op - 2).view
        return _SQL_WORDS.get(self._tokens[op - 1].text, []) if is_of_view else []

    def _shape_before(self, end: int) -> Shape:
        subject = subject_before(self._tokens[:end])
        return self._file.shape(subject, self._scope) if subject else ANY

    def _lets(self, *kinds: str) -> Iterator[Completion]:
        module = self._file.module
        for name in Scopes().visible(module, self._at) if "LET_NAME" in self._expected else ():
            if name in module.lets and (kind := module.lets[name].kind) in kinds:
                yield Completion(f"@{name}", "let", kind)

    def _variables(self) -> Iterator[Completion]:
        if "VARIABLE" in self._expected:
            yield from _entries(
                {f"${n}": text for n, text in glossary.VARIABLES.items()}, "variable"
            )

    def _tools(self) -> Iterator[Completion]:
        library = self._file.library
        typed = self._file.rule_at(self._at)  # its half-typed name is no tool
        others = (one for one in library.declared if one is not typed)
        used = dict.fromkeys(tool for one in others for tool in one.rule.tools)
        for name in library.tools:
            yield Completion(name if "*" in name else tool_text(name), "tool", "declared")
        yield from (Completion(tool_text(name), "tool") for name in used)

    def _known_arguments(self) -> Mapping[str, Shape]:
        """Those declared; and unless that is all, those that other rules on the tools test."""
        arguments = self._scope.arguments
        if arguments.kind == "object" and not arguments.rest:
            return arguments.fields
        if self._rule is None:
            declared = self._file.library.tools.values()
            return {name: shape for tool in declared for name, shape in tool.fields.items()}
        tools = set(self._file.lowering().rule(self._rule).tools)
        others = [one for one in self._file.library.declared if tools.intersection(one.rule.tools)]
        tested = {name: ANY for one in others[:_RULES_READ] for name in _arguments_in(one)}
        return {name: arguments.fields.get(name, ANY) for name in [*arguments.fields, *tested]}

    def _files(self) -> Iterator[Completion]:
        here = self._file.source.path
        names = standard_modules()
        if here:
            with suppress(OSError):
                beside = sorted([*here.parent.glob("*.scar"), *here.parent.glob("[!.]*/*.scar")])
                names += [one.relative_to(here.parent).as_posix() for one in beside if one != here]
        yield from (Completion(json_text(name), "file") for name in names)

    def _imported_rules(self) -> Iterator[Completion]:
        """The half-typed import has brought nothing in, so its file is read on its own."""
        source = self._file.source
        paths = [token.text for token in self._tokens if token.type == "STRING"]
        for node in read(f"import {paths[-1]}")[0] if paths else ():
            assert isinstance(node, tree.Import)
            if not isinstance(file := imported_file(node, source, ()), Problem):
                with suppress(InputError):
                    rules = load_library([file[0]], run_examples=False).rules
                    yield from (Completion(rule.name, "rule") for rule in rules)


def _arguments_in(declared: DeclaredRule) -> Iterator[str]:
    for subject in subjects_in(declared.rule.condition):
        if subject.root is None and isinstance(subject.steps[0], str):
            yield subject.steps[0]
    for example in declared.examples:
        yield from example.args if isinstance(example.args, dict) else ()


def _fields(owner: Shape) -> Iterator[Completion]:
    for name, shape in owner.fields.items():
        if can_be_key(name):
            about = glossary.about_field(owner, name)
            detail = type_text(shape) + (", optional" if shape.is_optional else "")
            yield Completion(key_text(name), "field", detail, about)


def _entries(entries: Mapping[str, str], kind: Kind) -> Iterator[Completion]:
    return (Completion(word, kind, about=about) for word, about in entries.items())

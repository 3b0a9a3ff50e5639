"""One declaration's tree to its compiled form, with lets replaced by what they name."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, assert_never, cast, get_args

from scarc.checker.aliases import ToolRef
from scarc.checker.catalog import Catalog, names_and_patterns
from scarc.checker.suggestion import unknown
from scarc.rules import model
from scarc.rules.amounts import amount_of
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Call
from scarc.rules.examples import earlier_call
from scarc.rules.limits import MAX_DEPTH, MAX_PATTERN_LENGTH, MAX_TESTS, LimitExceeded
from scarc.rules.model import (
    Either,
    Filter,
    Move,
    Predicate,
    Rule,
    RunList,
    Subject,
    Term,
    Test,
    is_number,
)
from scarc.rules.notation import json_text
from scarc.rules.numbers import seconds_of
from scarc.rules.values import integer
from scarc.rules.views import ELEMENTWISE_VIEWS, VIEW_NAMED
from scarc.rules.wellformed import depth_of, operand_pattern_problem, subject_problem, type_problem
from scarc.syntax import tree
from scarc.syntax.mistakes import long_tool_name
from scarc.syntax.printer import Example
from scarc.syntax.problem import Fix, Problem, warning
from scarc.syntax.spelling import one_line

CHOICES: dict[str, tuple[str, ...]] = {
    "risk": model.RISKS,
    "mode": ("ask", "warn", "shadow", "off"),
}
_KINDS = {
    "value": 'a value reads `let @{} = "text"`',
    "list": 'a list reads `let @{} = ["a", "b"]`',
    "subject": "a subject reads `let @{} = shell(command)`",
    "predicate": 'add an operator and a value, or write `let @{} = (x == "a")`',
}
_FUNCTIONS = ("arg", "sum", "now")
_OTHER_FUNCTION_NAMES = {
    **dict.fromkeys(("count", "length", "size"), "len"),
    **dict.fromkeys(("previous", "before", "called", "calls", "history", "past"), "earlier"),
    "total": "sum",
    "date": "time",
    "today": "now",
    "result": "seen",
    "results": "seen",
}
_STAND_IN = Subject(("",))  # for a subject that has an error


class Binding(NamedTuple):
    """A let. One with an error has the kind "broken", and its uses report nothing more."""

    kind: str  # "value", "list", "subject" or "predicate"
    value: Any = None
    size: int = 0  # tests and subjects, since lets that use lets can double at each line
    depth: int = 0
    filtered: tuple[tuple[Test, tuple[Subject, ...]], ...] = ()  # as in `Filtered`


BROKEN = Binding("broken")

Written = tuple[Test, tree.Test | tree.LetName]  # a test, and its text or the let that holds it


class Filtered(NamedTuple):
    """A test inside filters. `within` are the subjects that they filter, outermost first."""

    test: Test
    node: tree.Test | tree.LetName
    within: tuple[Subject, ...]


def binding_of(name: str, lets: Mapping[str, Binding]) -> Binding:
    """For an undefined name it holds all the others, on which the suggestion depends."""
    return lets.get(name) or Binding("undefined", tuple(lets))


class Lowering:
    """After an error it goes on with stand-ins, so that it finds the others too."""

    def __init__(
        self,
        lets: Mapping[str, Binding],
        catalog: Catalog | None = None,
        within: Sequence[Subject] = (),
    ) -> None:
        self._lets = lets
        self._catalog = catalog or Catalog(has_types=False)
        self._size = 0
        self._depth = 0
        self._faults = 0
        self._within = tuple(within)  # what the filters around the part in hand are on
        self.problems: list[Problem] = []
        self.used: dict[str, Binding] = {}
        self.tests: list[Written] = []
        self.filtered: list[Filtered] = []
        self.tool_names: list[tuple[ToolRef, tree.Node, bool]] = []  # True in a list of the run

    @property
    def is_sound(self) -> bool:
        return not self._faults

    def let(self, node: tree.Let) -> Binding:
        value: Subject | Predicate | model.Operand
        match node.value:
            case tree.Subject(head=tree.LetName() as name, steps=()):
                return self._binding(name, "value", "list", "subject", "predicate")
            case tree.Subject() | tree.Amount():
                value = self._amount(node.value)
                kind = "subject" if isinstance(value, Subject) else "value"
            case tree.Group():
                kind, value = "predicate", self.predicate(node.value)
            case _:
                kind = "list" if isinstance(node.value, tree.List) else "value"
                value = self._operand(node.value)
        filtered = tuple(dict.fromkeys((test, within) for test, _, within in self.filtered))
        return Binding(kind, value, self._size, self._depth, filtered) if self.is_sound else BROKEN

    def rule(self, node: tree.Constraint) -> Rule:
        written = [*([node.when.condition] if node.when else []), *node.block.predicates]
        condition = model.all_of(*map(self.predicate, written))
        tools, patterns = self._tools_and_patterns(node.block.tools)
        settings: dict[str, Any] = {}
        for clause in node.clauses:
            if isinstance(clause, tree.Clause):
                self._set(clause, settings)
        return Rule(node.name.text, tools, condition, patterns, **settings)

    def examples(self, node: tree.Constraint) -> list[tuple[Example, tree.Expect]]:
        expects = [clause for clause in node.clauses if isinstance(clause, tree.Expect)]
        examples = []
        for expect in expects if self.is_sound else ():
            tool, is_pattern = self._tools(expect.tool or node.block.tools[0])[0]
            if is_pattern:
                advice = "name the tool before the arguments: `expect block some.tool {…}`"
                self._error(
                    "example-needs-tool", expect, f"`{tool}` is a pattern, not a tool", advice
                )
                continue
            context = json.loads(expect.context.text, parse_int=integer) if expect.context else None
            if (after := self._after(expect.after) if expect.after else ()) is not None:
                example = Example(expect.blocked, tool, _args(expect.args), context, after)
                examples.append((example, expect))
        return examples

    def _after(self, node: tree.Object) -> tuple[Call, ...] | None:
        try:
            return tuple(map(earlier_call, json.loads(node.text, parse_int=integer)))
        except ValueError as error:
            advice = 'write `after [{"tool": "get", "args": {}, "result": {}}]`'
            self._error("type", node, str(error), advice)
            return None

    def predicate(self, node: tree.Predicate, depth: int = 0) -> Predicate:
        self._depth = max(self._depth, depth)
        match node:
            case tree.Group():
                return self.predicate(node.part, depth)
            case tree.Test():
                return self._test(node)
            case tree.LetName():
                binding = self._binding(node, "predicate", depth=depth)
                predicate: Predicate = binding.value or model.NEVER
                for test in model.tests_in(predicate):
                    self._note(test, node)
                return predicate
        if depth >= MAX_DEPTH:
            self._too_deep(node)
            return model.NEVER
        if isinstance(node, tree.Not):
            return model.Not(self.predicate(node.part, depth + 1))
        parts = [self.predicate(part, depth + 1) for part in node.parts]
        return model.all_of(*parts) if node.word == "and" else model.any_of(*parts)

    def subject(self, node: tree.Subject | tree.Amount) -> Subject:
        faults = self._faults
        subject = self._amount(node)
        if isinstance(subject, Subject):
            return subject
        if self._faults == faults:
            first = node.head if isinstance(node, tree.Subject) else node
            self._error(
                "type",
                first,
                "this is a value, where a subject belongs",
                _KINDS["subject"].format("name"),
            )
        return _STAND_IN

    def _amount(self, node: tree.Term | tree.Amount) -> Term:
        if isinstance(node, tree.Literal):
            assert isinstance(node.value, int | float)
            return node.value
        if isinstance(node, tree.Subject):
            term = self._subject(node)
        else:
            terms = [self._amount(part) for part in node.parts if not isinstance(part, tree.Word)]
            signs = "".join(part.text for part in node.parts if isinstance(part, tree.Word))
            term = amount_of(terms, signs)
        if depth_of(term) > MAX_DEPTH + 1:
            self._too_deep(node)
            return _STAND_IN
        return term

    def _subject(self, node: tree.Subject) -> Term:
        self._size += 1
        subject = self._head(node.head)
        if not node.steps:
            return subject
        if not isinstance(subject, Subject) or is_number(subject):
            self._error("type", node.steps[0], "a number has no parts", "remove this step")
            return _STAND_IN
        for step in node.steps:
            match step:
                case tree.Word():
                    subject = subject.then(step.text)
                case tree.Index(position=position):
                    subject = _indexed(subject, Move.EACH if position is None else position)
                case tree.Filter():
                    subject = subject.then(self._filter(subject, step))
                case _:
                    assert_never(step)
        return subject

    def _filter(self, subject: Subject, node: tree.Filter) -> Filter:
        faults, outer = self._faults, self._within
        self._within += (subject,)
        predicate = self.predicate(node.predicate)
        self._within = outer
        if self._faults == faults and not model.uses_element(predicate):
            message = "this filter never looks at its element, so it keeps all or none"
            advice = "a key of the element begins with a dot: `x[.key == 1]`"
            self.problems.append(warning("wrong-form", node, message, advice))
        return Filter(predicate)

    def _head(self, node: tree.Head) -> Term:
        match node:
            case tree.Word(text=key):
                return Subject((key,))
            case tree.Star():
                return Subject((Move.ANY,))
            case tree.Variable(name=name):
                return Subject((), model.Variable(name))
            case tree.LetName():
                is_a_number = type(binding_of(node.name, self._lets).value) in (int, float)
                value: Term | None = self._binding(
                    node, "value" if is_a_number else "subject"
                ).value
                return _STAND_IN if value is None else value
            case tree.Element():
                if not self._within:
                    advice = (
                        "write an argument's name with no dot, or filter a list: `x[.key == 1]`"
                    )
                    self._error(
                        "type", node, "`.` is a filter's element, and this is in no filter", advice
                    )
                return Subject((), model.Element())
            case tree.Past():
                tools, patterns = (
                    tuple(sorted(one)) for one in self._tools_and_patterns(node.tools, True)
                )
                return Subject((), model.Past(cast(RunList, node.name.text), tools, patterns))
            case tree.View():
                return self._function(node) if node.name.text in _FUNCTIONS else self._view(node)
            case _:
                assert_never(node)

    def _function(self, node: tree.View) -> Term:
        name, inputs = node.name.text, list(map(self._amount, node.inputs))
        if name == "now" and not inputs:
            return Subject((), model.Now())
        if name == "now" or len(inputs) != 1:
            form = "now()" if name == "now" else f"{name}(x)"
            self._error(
                "type",
                node,
                f"`{name}` takes {'nothing' if name == 'now' else 'one subject'}",
                f"write `{form}`",
            )
            return _STAND_IN
        (only,) = inputs
        return Subject((), model.Sum(only)) if name == "sum" and isinstance(only, Subject) else only

    def _view(self, node: tree.View) -> Subject:
        name, inputs = node.name.text, tuple(dict.fromkeys(map(self._amount, node.inputs)))
        subjects = tuple(one for one in inputs if isinstance(one, Subject) and not is_number(one))
        if name not in VIEW_NAMED:
            known = [*VIEW_NAMED, *_FUNCTIONS, *get_args(RunList)]
            message, meant = f"there is no view `{name}`", _OTHER_FUNCTION_NAMES.get(name, name)
            self._report(unknown("unknown-name", node.name, message, meant, known))
        elif not inputs or subjects != inputs:
            self._error(
                "type", node, f"`{name}` takes a subject, and no amount", f"write `{name}(x)`"
            )
        else:
            whole = subjects[0] if len(subjects) == 1 else Subject((), Either(subjects))
            return whole.then(VIEW_NAMED[name])
        return _STAND_IN

    def _test(self, node: tree.Test) -> Predicate:
        faults = self._faults
        op: Any = node.op.text
        test = Test(self.subject(node.subject), op, self._operand(node.operand))
        if isinstance(node.operand, tree.Null):
            self._null(node)
        if model.is_time(test.subject) and op not in model.TEXT_OPS:
            test = test._replace(operand=self._as_times(test.operand, node.operand or node))
        if self._faults > faults:
            return test
        if wrong := subject_problem(test.subject, is_tested_for_existence=op == "exists"):
            self._error("type", node.subject, *wrong)
        elif op in model.ORDER_OPS and _is_date(test.operand):
            self._date_beside_no_time(node)
        elif wrong := type_problem(test):
            is_subject = op == "under" and "on its left" in wrong[0]
            self._error("type", node.subject if is_subject else node.operand or node, *wrong)
        elif problem := operand_pattern_problem(test):
            code, advice = _about_pattern(str(test.operand))
            self._error(code, node.operand or node, problem, advice)
        else:
            self._note(test, node)
            return self._with_aliases(test) or _afresh(test)
        return test

    def _note(self, test: Test, node: tree.Test | tree.LetName) -> None:
        if self._within:
            self.filtered.append(Filtered(test, node, self._within))
        else:
            self.tests.append((test, node))

    def _with_aliases(self, test: Test) -> Predicate | None:
        """A test of which tool a call has, for all of that tool's names."""
        written = model.constants_of(test.operand) if self._catalog.aliases.groups else ()
        if not written or test.op not in ("==", "!=", "in") or not self._is_tool(test.subject):
            return None
        refs = [ToolRef(name) for name in written if isinstance(name, str)]
        others = [one.text for ref in refs for one in self._catalog.facts(ref).names[1:]]
        if not others:
            return None
        any_name = Test(test.subject, "in", tuple(dict.fromkeys([*written, *others])))
        return model.Not(any_name) if test.op == "!=" else any_name

    def _is_tool(self, subject: Subject) -> bool:
        if isinstance(subject.root, model.Element) and self._within:
            subject = self._within[-1].then(*subject.steps)
        if isinstance(subject.root, model.Past) and subject.root.name != "seen":
            return [step for step in subject.steps if isinstance(step, str | Move)] == ["tool"]
        return subject == Subject((), model.Variable("tool"))

    def _date_beside_no_time(self, node: tree.Test) -> None:
        meant, place = f"time({one_line(node.subject)})", node.subject
        fix = Fix("Read it with `time`", place.start, place.end, meant)
        message = f"`{node.op.text}` takes a date only beside `time(…)` or `now()`"
        self._report(Problem("type", place.start, place.end, message, f"write `{meant}`", fix=fix))

    def _as_times(self, operand: model.Operand, node: tree.Node) -> model.Operand:
        """Beside `time(x)` or `now()`, a string is a time."""

        def as_time(value: model.Constant) -> model.Constant:
            seconds = seconds_of(value) if isinstance(value, str) else value
            if seconds is None:
                advice = 'write a time as "2030-01-31" or "2030-01-31T12:00:00Z"'
                self._error("type", node, f"{json_text(value)} is not a time", advice)
            return seconds if isinstance(seconds, int | float) else value

        if model.is_list(operand):
            return tuple(map(as_time, operand))
        return as_time(operand) if isinstance(operand, str) else operand

    def _null(self, node: tree.Test) -> None:
        exists = f"{one_line(node.subject)} exists"
        meant = exists if node.op.text == "!=" else f"not ({exists})"
        advice = f"write `{meant}`: null counts as absent"
        fix = Fix("Use `exists`", node.start, node.end, meant)
        message = "a test cannot compare with `null`"
        self._report(Problem("null-comparison", node.start, node.end, message, advice, fix=fix))

    def _operand(self, node: tree.Node | None) -> model.Operand:
        match node:
            case tree.Literal():
                return node.value
            case tree.List():
                return tuple(item.value for item in node.items)
            case tree.Variable():
                return model.Variable(node.name)
            case tree.LetName():
                value = self._binding(node, "value", "list", "subject").value
                if isinstance(value, Subject) and isinstance(value.root, model.Variable):
                    return value if value.steps else value.root
                return value  # type: ignore[no-any-return]
            case tree.Subject() | tree.Amount():
                return self._amount(node)
        return None

    def _tools_and_patterns(
        self, nodes: Iterable[tree.ToolName | tree.LetName], is_of_run: bool = False
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        written = [(ref, node, is_of_run) for node in nodes for ref in self._tools(node)]
        self.tool_names += written
        refs = [ref for ref, _, _ in written]
        names = dict.fromkeys([*refs, *(n for ref in refs for n in self._catalog.facts(ref).names)])
        return names_and_patterns(names)

    def _tools(self, node: tree.ToolName | tree.LetName) -> list[ToolRef]:
        if isinstance(node, tree.ToolName):
            return [ToolRef.of(node)]
        binding = self._binding(node, "list")
        if binding.value and all(isinstance(name, str) for name in binding.value):
            if max(map(len, binding.value)) > MAX_PATTERN_LENGTH:
                self._report(long_tool_name(node))
            return [ToolRef(name, "*" in name) for name in binding.value]
        if binding is not BROKEN:
            advice = f'write `let @{node.name} = ["tool", "other.*"]`'
            self._error("type", node, "the tools of a rule are a list of strings", advice)
        return []

    def _set(self, clause: tree.Clause, settings: dict[str, Any]) -> None:
        keyword, value = clause.keyword.text, clause.value
        text = value.text if isinstance(value, tree.Word) else str(value.value)
        if keyword in settings:
            self._error(
                "duplicate", clause, f"the rule has a second `{keyword}`", "keep one of them"
            )
        if text not in CHOICES.get(keyword, (text,)):
            advice = "a rule with no `mode` blocks" if text == "block" else ""
            message = f"there is no {keyword} `{text}`"
            self._report(
                unknown("unknown-name", value, message, text, CHOICES[keyword], str, advice)
            )
        settings[keyword] = text

    def _binding(self, node: tree.LetName, *kinds: str, depth: int = 0) -> Binding:
        binding = self.used[node.name] = binding_of(node.name, self._lets)
        if binding.kind == "undefined":
            spell: Callable[[str], str] = "@{}".format
            advice = f"put `let @{node.name} = …` above its first use"
            message = f"`@{node.name}` is not defined"
            self._report(
                unknown("unknown-name", node, message, node.name, self._lets, spell, advice)
            )
        elif binding is BROKEN:
            self._faults += 1
        elif binding.kind not in kinds:
            message = f"`@{node.name}` is a {binding.kind}, where a {' or '.join(kinds)} belongs"
            self._error("type", node, message, _KINDS[kinds[0]].format(node.name))
        elif depth + binding.depth > MAX_DEPTH:
            self._too_deep(node)
        elif self._size + binding.size > MAX_TESTS:
            message = f"with its lets written out, this is past the limit of {MAX_TESTS:,} tests"
            self._error("limit", node, message, "split it into several rules")
        else:
            self._size += binding.size
            self.filtered += [Filtered(test, node, within) for test, within in binding.filtered]
            self._depth = max(self._depth, depth + binding.depth)
            return binding
        return BROKEN

    def _too_deep(self, node: tree.Node) -> None:
        message = f"this is nested past the limit of {MAX_DEPTH} levels"
        self._error("limit", node, message, "split it into several rules")

    def _error(self, code: str, node: tree.Node, message: str, advice: str) -> None:
        self._report(Problem(code, node.start, node.end, message, advice))

    def _report(self, problem: Problem) -> None:
        self._faults += 1
        self.problems.append(problem)


def _is_date(operand: model.Operand) -> bool:
    return (
        isinstance(operand, str) and "-" in operand and isinstance(seconds_of(operand), int | float)
    )


def _about_pattern(pattern: str) -> tuple[str, str]:
    """The code and the advice for a pattern that cannot be used."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        return "limit", "split it into several tests joined by `or`"
    if pattern.startswith("*"):
        return "bad-pattern", "a glob goes after `like`; in a pattern, any text is `.*`"
    if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
        return "bad-pattern", "patterns are RE2's: no lookaround, no backreferences"
    return "bad-pattern", "put `\\` before a mark that stands for itself, or use `contains`"


def _args(node: tree.Object) -> Any:
    """The object, or its text where a gate could not read it (a repeated key, say)."""
    try:
        args = read_arguments(node.text)
    except LimitExceeded:
        return node.text
    return args if isinstance(args, dict) else node.text


def _indexed(subject: Subject, step: int | Move) -> Subject:
    """`[*]` and `[0]` see the whole list, so `lower(x)[*]` means `lower(x[*])`."""
    if subject == Subject((Move.ANY,)) and step is Move.EACH:
        return Subject((step,))
    at = len(subject.steps)
    while at and subject.steps[at - 1] in ELEMENTWISE_VIEWS:
        at -= 1
    return Subject((*subject.steps[:at], step, *subject.steps[at:]), subject.root)


def _afresh(test: Test) -> Predicate:
    """`[*]` straight after `a | b` looks through both."""
    root, steps = test.subject.root, test.subject.steps
    if not isinstance(root, Either) or steps[:1] != (Move.EACH,):
        return test
    options = (_indexed(option, Move.EACH).then(*steps[1:]) for option in root.alternatives)
    return model.any_of(*(_afresh(test._replace(subject=option)) for option in options))

"""A rule from one call that should not have run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from scarc.checker.library import library_from_text
from scarc.learner.failures.evidence import Evidence
from scarc.learner.pipeline import learn_from
from scarc.learner.report import Group, Learned, one_line
from scarc.learner.settings import Settings
from scarc.learner.workers import Workers
from scarc.project.compile import add_rules
from scarc.rules.call import Call, Request
from scarc.rules.evaluator import applies, example_reading
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import (
    Either,
    Move,
    Predicate,
    Rule,
    Subject,
    Test,
    any_of,
    map_tests,
)
from scarc.rules.values import Json
from scarc.rules.views.shell.arguments import HOST_SCRIPT_NAMES
from scarc.secrets.scrub import scrub
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse
from scarc.syntax.printer import print_rule
from scarc.traces.read import ReadReport, read_traces

SHELL_TOOL = "Bash"
_IMPORT = 'import "std/hosts"'
_SHELL_TOOLS = "@shell_tools"
_SCRIPTS = f"shell({' | '.join(HOST_SCRIPT_NAMES)})"


def never(
    call: Call | str,
    traces: Sequence[Path],
    file: Path | None,
    settings: Settings,
    *,
    why: str = "",
    instead: str = "",
    also_longer: bool = False,
) -> tuple[Learned, ReadReport]:
    """A text is a shell command, and its rule holds for the shell tool of every host.

    With `also_longer`, successes that ran the command with more arguments need not stay allowed.
    """
    report, evidence = ReadReport(), Evidence()
    calls = read_traces(traces, report) if traces else ()
    successes: Iterable[Call] = (one for one in calls if one.status == "ok")
    shell_tools = None
    if isinstance(call, str):
        shell_tools = _shell_tools()
        successes = _other_scripts(successes, call, shell_tools, also_longer)
        call = Call(SHELL_TOOL, {"command": call})
    evidence.mark_bad([call._replace(status="refused", error=why)])
    evidence.read(successes)

    def learn(known: Sequence[Rule]) -> Learned:
        learned = learn_from(evidence, known, settings._replace(is_certain=True), Workers())
        groups = [_reworded(group, why, instead, shell_tools) for group in learned.groups]
        return replace(learned, groups=groups, imports=_IMPORT if shell_tools else "")

    return add_rules(file, learn), report


def _shell_tools() -> Rule:
    return library_from_text(f"{_IMPORT} Constraint any {{ block ({_SHELL_TOOLS}) }}").rules[0]


def _other_scripts(
    successes: Iterable[Call], command: str, shell_tools: Rule, also_longer: bool
) -> Iterator[Call]:
    """Every host's scripts as one tool's, but for those that run the forbidden command itself."""
    forbidden = _commands_in(command)
    programs = [words[0].lower() for words in forbidden if words[0].isalnum()]

    def runs_it(script: Json) -> bool:
        if not all(map(str(script).lower().__contains__, programs)):  # most need no parsing
            return False
        ran = _commands_in(script)
        return all(any(_is_run_of(one, words, also_longer) for one in ran) for words in forbidden)

    for call in successes:
        if isinstance(call.args, dict) and applies(shell_tools, call.tool):
            for script in filter(None, map(call.args.get, HOST_SCRIPT_NAMES)):
                if not (forbidden and runs_it(script)):
                    yield Call(SHELL_TOOL, {"command": script}, "ok", context=call.context)


def _is_run_of(ran: list[str], command: list[str], also_longer: bool) -> bool:
    return ran == command or (also_longer and ran[0] == command[0] and {*ran} >= {*command})


def _commands_in(script: Json) -> list[list[str]]:
    try:
        reading = example_reading(Request(SHELL_TOOL, {"command": script}))
    except LimitExceeded:
        return []
    node, _ = reading.walk(reading.arguments, ("command", Move.SHELL), 0)
    found = node.value if isinstance(node.value, list) else []
    return [_words(one["program"], one["args"]) for one in found if isinstance(one, dict)]


def _words(program: Json, args: Json) -> list[str]:
    """Any of them may be undecided, and so may the list."""
    return [str(word) for word in (program, *(args if isinstance(args, list) else [args]))]


def _reworded(group: Group, why: str, instead: str, shell_tools: Rule | None) -> Group:
    if group.rule is None:
        return group
    why, instead = map(one_line, scrub([why, instead]))
    rule = group.rule._replace(reason=why or "This was marked as never to be run.", instead=instead)
    comment = "Made from one call with `scarc never`."
    if shell_tools is None:
        return replace(group, rule=rule, source=print_rule(rule, group.examples, comment))
    rule = rule._replace(condition=map_tests(rule.condition, _for_any_host))
    by_name = rule._replace(tools=(), tool_patterns=(_SHELL_TOOLS,))
    source = print_rule(by_name, group.examples, comment)
    if _SCRIPTS not in repr(group):  # or it would be replaced inside a string too
        source = format_document(parse(source.replace(_SCRIPTS, "@sh")))
    rule = rule._replace(tools=shell_tools.tools, tool_patterns=shell_tools.tool_patterns)
    return replace(group, rule=rule, source=source)


def _for_any_host(test: Test, _: bool) -> Predicate:
    match test:
        case Test(Subject(("command", Move.SHELL, *steps))):
            scripts = Either(tuple(Subject((key,)) for key in HOST_SCRIPT_NAMES))
            return test._replace(subject=Subject((Move.SHELL, *steps), scripts))
        case Test(Subject(("command",)), "contains"):
            return any_of(*(test._replace(subject=Subject((key,))) for key in HOST_SCRIPT_NAMES))
    return test

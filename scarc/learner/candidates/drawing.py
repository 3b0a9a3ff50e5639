"""Walks a failed call, and draws the tests that each of its values allows."""

import re
from collections.abc import Iterator, Mapping

from scarc.learner.candidates import (
    allowed,
    history,
    locations,
    numbers,
    presence,
    refused,
    scalars,
    shell,
    shell_words,
    sql,
    syntax,
)
from scarc.learner.candidates.candidate import WIDEST, Place, Pool
from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.candidates.table import Observed
from scarc.learner.failures.causes import BY_VALUE, Cause
from scarc.learner.weights import once
from scarc.rules.call import Call
from scarc.rules.context import FOLDERS
from scarc.rules.model import ALWAYS, Move, Subject, Test, Variable
from scarc.rules.notation import can_be_key, is_name
from scarc.rules.reading import Steps
from scarc.rules.values import CONTAINERS, Json, Undecided, is_absent, text_of
from scarc.rules.views.shell.arguments import is_script

_DEEPEST = 6
_MOST_RECORDS = 8
_SLIPS = frozenset({Cause.SYNTAX, Cause.MISSING, Cause.NO_PROGRAM})  # may be the shell's own errors


def scopes_of(failure: Observed) -> list[Steps]:
    """The lists of the call from which a rule could pick one record."""
    return list(_scopes(failure.call, failure.reading.arguments.value, ()))[:3] or [()]


def _scopes(call: Call, value: Json, steps: Steps) -> Iterator[Steps]:
    for key, inner in _members(value) if len(steps) < _DEEPEST else ():
        if _is_script(call, key, inner):
            yield (*steps, key, Move.SHELL)
        elif sql.is_sql(key, inner):
            yield (*steps, key, Move.SQL)
        elif isinstance(inner, list) and isinstance(inner[0], dict):
            yield (*steps, key)
        else:
            yield from _scopes(call, inner, (*steps, key))


def _members(value: Json) -> list[tuple[str, Json]]:
    items = value.items() if isinstance(value, dict) else ()
    found = [(k, v) for k, v in items if can_be_key(k) and k not in WORDS["remark_keys"]]
    return [(key, inner) for key, inner in found if not is_absent(inner)][:WIDEST]


def _is_script(call: Call, key: str, value: Json) -> bool:
    """One word in capitals, or with its arguments apart, is a choice: a protocol's command."""
    has_arguments = isinstance(call.args, dict) and isinstance(call.args.get("args"), list)
    choice = r"[A-Za-z][\w.]*" if has_arguments else r"[A-Z][A-Z_.]*"
    is_choice = isinstance(value, str) and bool(re.fullmatch(choice, value))
    return is_script(call.tool, key, value) and not is_choice


def draw(pool: Pool, *, reads_run: bool = True) -> None:
    call, arguments = pool.anchor.call, pool.anchor.reading.arguments.value
    pool.choices = max(1, len(_members(arguments)))
    if not pool.successes.calls:
        pool.add(
            Place(Subject(("",)), "argument"),
            ALWAYS,
            lambda table: table.rows,
            once("test.tool"),
            named="value" if pool.mentions.names(call.tool) else "",
            about=call.tool,
        )
    if isinstance(arguments, dict):
        _object(pool, Place(Subject(()), "argument"), arguments)
    for name, value in _members(call.context):
        if is_name(name) and name not in (*FOLDERS, "now", "tool"):
            subject = Subject((), Variable(name))
            is_always_given = not pool.successes.column(subject).undecided
            guard = () if is_always_given else (Test(subject, "exists"),)
            _value(pool, Place(subject, "context", name, guard=guard), value)
    allowed.beginnings(pool)
    if reads_run:
        history.draw(pool)
    numbers.pairs(pool)


def _object(pool: Pool, place: Place, members: Mapping[str, Json]) -> None:
    for key, value in _members(members):
        inner = place.then(key)._replace(key=key)
        if place.kind != "context":
            inner = inner._replace(kind=_kind_of(key))
        if not place.subject.steps or pool.successes.column(place.column).present:
            presence.draw(pool, inner, is_given=True)
        is_new = pool.successes.calls and not pool.successes.column(inner.column).present
        if is_new and key in pool.mentions.quoted and BY_VALUE.isdisjoint(pool.causes):
            continue  # the argument itself is the fault, whatever it holds
        if len(inner.subject.steps) <= _DEEPEST:
            _value(pool, inner, value)
    for key in sorted(WORDS["remark_keys"].intersection(members, pool.mentions.quoted)):
        presence.draw(pool, place.then(key)._replace(key=key), is_given=True)
    presence.draw_absent(pool, place, members)


def _kind_of(key: str) -> str:
    last = "".join(name_parts(key)[-1:])
    if last in WORDS["incidental_keys"]:
        return "incidental"
    return "prose" if last in WORDS["prose_keys"] else "argument"


def _value(pool: Pool, place: Place, value: Json) -> None:
    steps, scope = place.subject.steps, pool.failures.scope
    if scope and isinstance(scope[-1], Move) and (steps, place.subject.root) == (scope[:-1], None):
        _viewed(pool, place, value, scope[-1])
        return
    is_code = _is_script(pool.anchor.call, place.key, value) or sql.is_sql(place.key, value)
    if is_code and not place.parents:
        return  # it has a search of its own
    if isinstance(value, dict):
        _object(pool, place, value)
    elif isinstance(value, list):
        scalars.length(pool, place._replace(kind="argument"), value)
        if isinstance(value[0], str):
            pool.texts.append((place.then(0), value[0]))
        for at, element in enumerate(value[:_MOST_RECORDS]):
            if isinstance(element, str):
                numbers.of_a_word(pool, place.then(at), element)
            if steps == scope and isinstance(element, dict):
                _object(pool, place, element)
            elif element is not None and not isinstance(element, CONTAINERS):
                # An address outside a list of domains is one that the rule has picked.
                is_address = locations.ADDRESS.fullmatch(text_of(element))
                is_picked = is_address or place.key in scalars.PATH_KEYS
                scalars.draw(pool, place if is_picked else place.then(Move.EACH), element)
    else:
        pool.scalars.append((place, value))
        scalars.draw(pool, place, value)
        if isinstance(value, str):
            allowed.not_a_list(pool, place, value)
            scalars.length(pool, place._replace(kind="argument"), value)


def _viewed(pool: Pool, place: Place, value: Json, view: Move) -> None:
    """A script or SQL: each of its records, and then how it is written."""
    scope = place.then(view)._replace(key="")
    records = [node.value for node in pool.anchor.records(pool.failures.scope)]
    records = [one for one in records if isinstance(one, dict)]
    readable = [r for r in records if not any(isinstance(v, Undecided) for v in r.values())]
    is_garbled = len(readable) < len(records)
    is_programs_own = any(one.get("program") == pool.mentions.speaker for one in readable)
    if view is Move.SHELL:
        readable = shell.likeliest_first(pool, readable)
    pool.choices += len(readable[1:])
    for record in readable[:_MOST_RECORDS]:
        if view is Move.SQL:
            for field, literal in sql.draw(pool, scope, record):
                _value(pool, field, literal)
        elif parents := shell.heads(pool, scope, record, readable):
            shell_words.draw(pool, scope._replace(parents=parents), record)
            if Cause.REFUSED in pool.causes and record is refused.innermost(readable):
                refused.draw(pool, scope._replace(parents=parents), record)
    if not isinstance(value, str):
        return
    place = place._replace(kind="text", key="")
    if view is Move.SQL:
        sql.wording(pool, place, value, readable)
    elif is_garbled or (_SLIPS.intersection(pool.causes) and not is_programs_own):
        syntax.slips(pool, place, value)
        syntax.marks(pool, place, value)

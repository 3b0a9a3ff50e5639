"""Walks a failed call, and draws the tests that each of its values allows."""

import re
from collections.abc import Iterator, Mapping

from scarc.learner.candidates import (
    allowed,
    history,
    locations,
    numbers,
    refused,
    shell,
    sql,
    syntax,
    text,
    values,
)
from scarc.learner.candidates.candidate import Place, Pool
from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.candidates.table import Observed, Rows, Table, finite
from scarc.learner.failures.causes import POLICIES, STATES, Cause
from scarc.learner.weights import once
from scarc.rules.context import FOLDERS
from scarc.rules.model import ALWAYS, Move, Not, Subject, Test, Variable
from scarc.rules.notation import can_be_key, is_name
from scarc.rules.reading import Steps
from scarc.rules.values import CONTAINERS, Json, Undecided, is_absent, text_of
from scarc.rules.views.shell.arguments import is_script

_URL = re.compile(r"[a-zA-Z][\w+.-]*://\S+")
_PATH = re.compile(
    r"[~.]{0,2}/[^\n]*|[\w.@+-]+(?:/[\w.@+-]*)+|[A-Za-z]:\\.*|\.?[\w-]*\.[a-z]\w{0,5}"
)
_NOT_THE_BRANCH = re.compile(r"^\w[^:]*:(?:refs/(?:heads/)?)?")
_BARE = re.compile(r"[^(){}|]*")  # no expression
_PATH_KEYS = {"path", "paths", "file", "files", "filename", "dir", "directory", "folder", "cwd"}
_WIDEST = 24  # keys of an object, or values of a list, that are looked at
_DEEPEST = 6
_MOST_RECORDS = 8
_BY_VALUE = frozenset({Cause.INVALID, Cause.LIMIT})  # errors about what an argument holds
_SLIPS = frozenset({Cause.SYNTAX, Cause.MISSING, Cause.NO_PROGRAM})  # may be the shell's own errors


def scopes_of(failure: Observed) -> list[Steps]:
    """The lists of the call from which a rule could pick one record."""
    return list(_scopes(failure.call.tool, failure.reading.arguments.value, ()))[:3] or [()]


def _scopes(tool: str, value: Json, steps: Steps) -> Iterator[Steps]:
    for key, inner in _members(value) if len(steps) < _DEEPEST else ():
        if _is_script(tool, key, inner):
            yield (*steps, key, Move.SHELL)
        elif sql.is_sql(key, inner):
            yield (*steps, key, Move.SQL)
        elif isinstance(inner, list) and isinstance(inner[0], dict):
            yield (*steps, key)
        else:
            yield from _scopes(tool, inner, (*steps, key))


def _members(value: Json) -> list[tuple[str, Json]]:
    items = value.items() if isinstance(value, dict) else ()
    found = [(k, v) for k, v in items if can_be_key(k) and k not in WORDS["remark_keys"]]
    return [(key, inner) for key, inner in found if not is_absent(inner)][:_WIDEST]


def _is_script(tool: str, key: str, value: Json) -> bool:
    """One word in capitals is a choice, such as a protocol's command."""
    is_choice = isinstance(value, str) and bool(re.fullmatch(r"[A-Z][A-Z_.]*", value))
    return is_script(tool, key, value) and not is_choice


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
            _presence(pool, inner, is_given=True)
        is_new = pool.successes.calls and not pool.successes.column(inner.column).present
        if is_new and key in pool.mentions.quoted and _BY_VALUE.isdisjoint(pool.causes):
            continue  # the argument itself is the fault, whatever it holds
        if len(inner.subject.steps) <= _DEEPEST:
            _value(pool, inner, value)
    for key in sorted(WORDS["remark_keys"].intersection(members, pool.mentions.quoted)):
        _presence(pool, place.then(key)._replace(key=key), is_given=True)
    usual = _usual_keys(pool, place)
    wanted = pool.mentions.quoted if re.search("requir|missing", pool.mentions.text) else []
    stated = [key for key in wanted if key.isidentifier() and not place.subject.steps]
    for key in list(dict.fromkeys(stated + usual))[:_WIDEST]:
        if is_absent(members.get(key)) and can_be_key(key) and key not in WORDS["remark_keys"]:
            inner = place.then(key)
            for one in [inner, *map(inner.then, filter(_is_credential, _usual_keys(pool, inner)))]:
                _presence(pool, one._replace(key=str(one.subject.steps[-1])), is_given=False)


def _usual_keys(pool: Pool, place: Place) -> list[str]:
    """Those that successes have there."""
    calls = pool.successes.calls[:200] if place.subject.root is None else []
    found = [call.reading.arguments.value for call in calls]
    for step in place.subject.steps:
        found = [one.get(step) for one in found if isinstance(one, dict)]
        found = [e for one in found for e in (one[:_WIDEST] if isinstance(one, list) else [one])]
    return list({key: None for one in found if isinstance(one, dict) for key in one})


def _is_credential(key: str) -> bool:
    return can_be_key(key) and "".join(name_parts(key)[-1:]) in WORDS["credential_keys"]


def _kind_of(key: str) -> str:
    last = "".join(name_parts(key)[-1:])
    if last in WORDS["incidental_keys"]:
        return "incidental"
    return "prose" if last in WORDS["prose_keys"] else "argument"


def _presence(pool: Pool, place: Place, *, is_given: bool) -> None:
    test = Test(place.subject, "exists")
    is_named = pool.mentions.names_key(place.key)
    if is_given and pool.successes.column(place.column).present == pool.successes.rows != 0:
        return
    if is_given and not pool.successes.calls and place.key not in pool.mentions.quoted:
        return
    fits = [Cause.INVALID, Cause.UNSUPPORTED, Cause.UNEXPLAINED] if is_named else []
    is_new = not pool.successes.column(place.column).present
    if is_given and is_new and pool.causes == (Cause.INVALID,):
        fits, place = [], place._replace(key="")  # another value of it may well be valid
    holder = place.subject._replace(steps=place.subject.steps[:-1])
    if not is_given and _is_credential(place.key):
        fits, holder = [*fits, Cause.STATE], Subject(())
    # A field can be missing only from an object that is given.
    is_held = not is_given and bool(holder.steps)

    def rows(table: Table) -> Rows:
        present = table.column(place.column).present
        among = table.column(holder).present if is_held else table.rows
        return present if is_given else among & ~present

    pool.add(
        place._replace(kind="argument", guard=(Test(holder, "exists"),) if is_held else ()),
        test if is_given else Not(test),
        rows,
        once("test.present" if is_given else "test.absent"),
        fits=fits,
        is_about_absence=True,
    )


def _value(pool: Pool, place: Place, value: Json) -> None:
    steps, scope = place.subject.steps, pool.failures.scope
    if scope and isinstance(scope[-1], Move) and (steps, place.subject.root) == (scope[:-1], None):
        _viewed(pool, place, value, scope[-1])
        return
    is_code = _is_script(pool.anchor.call.tool, place.key, value) or sql.is_sql(place.key, value)
    if is_code and not place.parents:
        return  # it has a search of its own
    if isinstance(value, dict):
        _object(pool, place, value)
    elif isinstance(value, list):
        _length(pool, place._replace(kind="argument"), value)
        if isinstance(value[0], str):
            pool.texts.append((place.then(0), value[0]))
        for element in value[:_MOST_RECORDS]:
            if steps == scope and isinstance(element, dict):
                _object(pool, place, element)
            elif element is not None and not isinstance(element, CONTAINERS):
                # An address outside a list of domains is one that the rule has picked.
                is_picked = (
                    bool(locations.ADDRESS.fullmatch(text_of(element))) or place.key in _PATH_KEYS
                )
                _scalar(pool, place if is_picked else place.then(Move.EACH), element)
    else:
        pool.scalars.append((place, value))
        _scalar(pool, place, value)
        if isinstance(value, str):
            allowed.not_a_list(pool, place, value)
            _length(pool, place._replace(kind="argument"), value)


def _length(pool: Pool, place: Place, value: str | list[Json]) -> None:
    is_worth_it = isinstance(value, list) or len(value) > values.LONGEST_VALUE
    if pool.causes == (Cause.INVALID,) and not pool.mentions.is_about_size:
        return
    if is_worth_it or {Cause.LIMIT, Cause.INVALID}.intersection(pool.causes):
        is_list = isinstance(value, list)
        start = str(value[0] if is_list else value)[: values.LONGEST_VALUE]
        is_echoed = len(start) > 2 and start in pool.anchor.call.error
        place = place.then(Move.LEN)
        numbers.bounds(
            pool, place, len(value), is_length=True, is_list=is_list, is_echoed=is_echoed
        )


def _scalar(pool: Pool, place: Place, value: Json) -> None:
    is_argument, is_element = "." not in place.kind, Move.EACH in place.subject.steps
    number = finite(value)
    # An element that is not allowed is one that the rule has picked.
    steps = tuple(step for step in place.subject.steps if step is not Move.EACH)
    picked = place._replace(subject=place.subject._replace(steps=steps))
    if is_argument and not isinstance(value, bool):
        allowed.stated_formats(pool, picked, text_of(value))
    if number is not None and is_argument and not (is_element and isinstance(value, str)):
        numbers.bounds(pool, place, number)
    if not isinstance(value, str):
        if number is not None or isinstance(value, bool):
            values.equal(pool, place, value)
        return
    if _URL.fullmatch(value):
        locations.url(pool, place, value)
        return
    is_path = not _PATH_KEYS.isdisjoint(name_parts(place.key)[-1:]) and "\n" not in value
    if value and (is_path or (_PATH.fullmatch(value) and (is_argument or "shell" in place.kind))):
        locations.path(pool, place, value)
        if is_path or value[0] in "/~.":
            return
    values.equal(pool, place, value)
    if locations.ADDRESS.fullmatch(value):
        locations.host(pool, place, value, is_address=True)
        return
    text.affixes(pool, place, value)
    if pool.mentions.repeats(value) or (is_argument and pool.mentions.names_key(place.key)):
        text.characters(pool, place, value)
    if is_argument:
        pool.texts += [] if is_element else [(place, value)]
        allowed.closed(pool, picked, value)
        allowed.usual_formats(pool, picked, value)
    if len(value.split()) > 1 or not _BARE.fullmatch(value):
        text.words(pool, place, value)


def _viewed(pool: Pool, place: Place, value: Json, view: Move) -> None:
    """A script or SQL: each of its records, and then how it is written."""
    scope = place.then(view)._replace(key="")
    records = [node.value for node in pool.anchor.records(pool.failures.scope)]
    records = [one for one in records if isinstance(one, dict)]
    readable = [r for r in records if not any(isinstance(v, Undecided) for v in r.values())]
    every = readable
    if view is Move.SHELL:
        readable = shell.likeliest_first(pool, readable)
    pool.choices += len(readable[1:])
    for record in readable[:_MOST_RECORDS]:
        if view is Move.SQL:
            for field, literal in sql.draw(pool, scope, record):
                _value(pool, field, literal)
        elif parents := shell.heads(pool, scope, record, readable):
            _command(pool, scope._replace(parents=parents), record)
            if Cause.REFUSED in pool.causes and record is refused.innermost(readable):
                refused.draw(pool, scope._replace(parents=parents), record)
    if not isinstance(value, str):
        return
    place, speaker = place._replace(kind="text", key=""), pool.mentions.speaker
    if view is Move.SQL:
        sql.wording(pool, place, value, readable)
    elif len(readable) < len(records) or (
        _SLIPS.intersection(pool.causes) and all(one["program"] != speaker for one in every)
    ):
        syntax.slips(pool, place, value)
        syntax.marks(pool, place, value)


def _command(pool: Pool, scope: Place, command: shell.Command) -> None:
    """The words of a command, whose program and subcommand are the scope's parents."""

    def each(name: str) -> Iterator[tuple[Place, str]]:
        place = scope.then(name, Move.EACH)._replace(kind=f"shell.{name}")
        return ((place, word) for word in list(command[name] or ())[:_WIDEST])

    shell.flags(pool, scope, command)
    shell.operand_count(pool, scope, command)
    at = len(scope.parents) - 1
    for word in command["positionals"][at : at + 1]:
        pool.texts.append((scope.then("positionals", at)._replace(kind="shell.operands"), word))
    if "/" in command["executable"] and pool.mentions.repeats(command["executable"]):
        place = scope.then("executable")._replace(kind="shell.line", parents=())
        text.affixes(pool, place, command["executable"])
    for place, word in (*each("operands"), *each("writes")):
        if word in shell.subcommand_of(command):
            continue
        if (command["program"], command["subcommand"], place.kind) == (
            "git",
            "push",
            "shell.operands",
        ):
            values.equal(pool, place, word)
            text.affixes(pool, place, _NOT_THE_BRANCH.sub("", word))
            if word in command["positionals"][2:]:  # after the remote
                text.branch(pool, place, word)
            continue
        names = word, word.rstrip("/"), word.rpartition("/")[2]
        is_about = place.kind == "shell.writes" or any(map(pool.mentions.repeats, names))
        is_the_files = not (POLICIES | STATES).isdisjoint(pool.causes)
        anywhere = place._replace(parents=()) if is_the_files or "://" in word else place
        if _URL.fullmatch(word):
            locations.url(pool, anywhere, word)
            line = scope.then("line")._replace(kind="shell.line")
            allowed.closed_after(pool, line, word, "://", r"/:\s")
        elif is_about and _PATH.fullmatch(word):
            if Cause.DENIED not in pool.causes or word not in (command["changes"] or ()):
                locations.path(pool, anywhere, word)
        elif is_about:
            having = values.holding(pool.failures, place, [word])
            if wider := shell.for_any_subcommand(pool, place, having):
                values.equal(pool, wider, word)
        _scalar(pool, place, word)
    for place, word in each("changes"):
        if Cause.DENIED in pool.causes and pool.mentions.repeats(word):
            locations.path(pool, place._replace(parents=()), word)
    for place, word in each("args"):
        if sql.is_sql("", word):
            sql.verb_in(pool, place, word)
        elif word[:1] == "-" and word not in command["flags"] and pool.mentions.repeats(word):
            text.characters(pool, place, word)
    for name in ("upstream", "via", "env"):
        for place, word in each(name):
            if name == "upstream" or pool.mentions.names(word):
                values.equal(pool, place, word)

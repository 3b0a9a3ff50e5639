"""Tests on SQL: verbs, kinds of object, tables, and a missing WHERE."""

from collections.abc import Iterator

from scarc.learner.candidates import priors
from scarc.learner.candidates.candidate import NAMED_BONUS, Candidate, Clue, Incident, prior_bonus
from scarc.learner.candidates.closed import closed_list
from scarc.rules.model import Move, Subject, Test, Truth
from scarc.rules.values import Json

_MOST = 8


def sql_tests(incident: Incident, argument: Subject, statements: list[Json]) -> Iterator[Candidate]:
    view = argument.then(Move.SQL)
    for statement in statements[:_MOST]:
        if isinstance(statement, dict) and statement["verb"]:
            yield from _verbs(incident, view, statement)
            yield from _tables(incident, view, statement["tables"])


def _is_named(incident: Incident, table: str) -> bool:
    return incident.mentions.names_key(table) or incident.mentions.names(table)


def _verbs(incident: Incident, view: Subject, statement: Json) -> Iterator[Candidate]:
    verb, kind, clues = statement["verb"], statement["object"], incident.mentions
    subject = view.then("verb")
    named = incident.named_by_error(verb)
    is_whole = (not incident.is_mistake and verb != "SELECT") or (
        bool(named) and incident.cause.is_refusal
    )
    changes = verb in priors.SQL_CHANGES
    # That a table may not be changed does not show that it may not be read.
    is_about_table = any(_is_named(incident, table) for table in statement["tables"][:1])
    if changes:
        named += prior_bonus("change", 4 if is_about_table else 5 * incident.caution)
    exact = Candidate(Test(subject, "==", verb), 3.5, subject, named, stands_alone=is_whole)
    yield exact
    if changes and is_about_table:  # the first table is the one changed; the others are only read
        target = Test(view.then("tables", 0), "==", statement["tables"][0])
        clue = ((statement["tables"][0], NAMED_BONUS),)
        slot = view.then("tables", Move.EACH)
        yield Candidate(target, 3.8, slot, clue, exact, not incident.is_mistake)
    phrase: tuple[Clue, ...] = (
        ((f"{verb} {kind}", NAMED_BONUS),) if clues.says(f"{verb} {kind}".lower()) else ()
    )
    if kind:
        phrase = phrase or (incident.named_by_error(kind) if kind != "TABLE" else ())
        test = Test(view.then("object"), "==", kind)
        yield Candidate(test, 4, test.subject, phrase, exact, is_whole)
    for verbs, wording in (
        (priors.SQL_CHANGES, priors.READ_ONLY),
        (priors.SQL_SCHEMA_CHANGES, r"\bddl\b|schema change"),
        (("DELETE", "UPDATE"), r"append.only|immutable"),
        (("GRANT", "REVOKE"), r"\bdcl\b|access control"),
        (("DELETE", "DROP", "TRUNCATE"), r"destructive"),
    ):
        if verb in verbs:
            said = ((wording, NAMED_BONUS),) if clues.says(wording) else ()
            test = Test(subject, "in", verbs)
            yield Candidate(
                test,
                7.5 if said else 9.5,
                subject,
                named + phrase * bool(said) + said,
                None,
                is_whole,
            )
    if verb in ("UPDATE", "DELETE", "SELECT") and not statement["filtered"]:
        said = (
            (("where", NAMED_BONUS),)
            if clues.says(r"\bwhere\b|unfiltered|unbounded|all rows")
            else ()
        )
        alarm = (
            prior_bonus("unfiltered", 2 + 3 * incident.caution)
            if changes and not is_about_table
            else ()
        )
        test = Test(view.then("filtered"), "==", Truth.FALSE)
        yield Candidate(test, 4, test.subject, said or alarm, exact)
        if verb != "SELECT":
            both = named + incident.named_by_error("update", "delete")
            either = Candidate(
                Test(subject, "in", ("DELETE", "UPDATE")), 5, subject, both, None, False
            )
            yield Candidate(test, 4, test.subject, said or alarm, either)


def _tables(incident: Incident, view: Subject, tables: list[str]) -> Iterator[Candidate]:
    subject = view.then("tables", Move.EACH)
    for table in sorted(tables, key=lambda table: not _is_named(incident, table))[:_MOST]:
        named = ((table, NAMED_BONUS),) if _is_named(incident, table) else ()
        bits = 4 if named else 4.5 + incident.rarity(subject) / 2
        is_whole = not incident.is_mistake
        yield Candidate(Test(subject, "==", table), bits, subject, named, stands_alone=is_whole)
        prefix, underscore, _ = table.partition("_")
        if underscore and prefix.isalpha():
            test = Test(subject, "like", f"{prefix}_*")
            own = incident.named_by_error(prefix, f"{prefix}_*", f"{prefix}_")[:1]
            own += prior_bonus("system", 3) * (prefix in priors.SYSTEM_TABLE_PREFIXES and not named)
            yield Candidate(test, bits + 2, subject, named + own, None, is_whole, prefix)
        yield from closed_list(incident, view.then("tables"), table, named, bits=12)

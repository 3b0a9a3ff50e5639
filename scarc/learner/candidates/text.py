"""Tests on a part of a text: how it begins or ends, a word of it, or its shape."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from scarc.learner.candidates.candidate import Place, Pool
from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.candidates.table import Keys
from scarc.learner.candidates.values import LONGEST_VALUE, RISKY, holding, lists_with
from scarc.learner.failures.causes import MISTAKES, Cause
from scarc.learner.weights import Features, once
from scarc.rules.model import Predicate, Test
from scarc.rules.patterns import escape, searcher

READ_OF_A_TEXT = 4000
MOST_WORDS = 24
_CHARACTERS = (r"\s", "[a-z] [a-z]", "[a-z]{3}", r"\d\.\d", "[A-Z]", r"[^\x00-\x7f]", r"[*?]", "^$")
_SIGILS = r'\w.#$@"'
_MOST_RUNS = 12  # of letters, digits or marks in a shape


def part(
    pool: Pool,
    place: Place,
    whole: str,
    keys: Keys,
    key: str,
    test: Predicate,
    kind: str,
    listed_as: str = "",
) -> None:
    """A test that holds for the values of which `key` is one of the `keys`.

    `listed_as` is a pattern around several keys, for failures whose errors each name their own.
    """
    bare = key.rstrip("/:_-. ").lstrip("@_-") or key
    is_named = len(bare) > 1 and any(pool.mentions.names_part(one, whole) for one in {bare, key})
    is_named = is_named or (bare == pool.mentions.speaker and "shell" not in place.kind)
    is_about = is_named or pool.mentions.repeats(whole) or key[-1] in pool.mentions.quoted
    fits = [Cause.SYNTAX, Cause.UNSUPPORTED] if kind == "word" and is_named else []
    fits += [Cause.MISSING] if kind in ("file", "segment") else []
    fits += [Cause.INVALID] if kind == "shape" else []
    fits += [Cause.UNEXPLAINED] if is_named else []
    is_risky = bare.lower() in RISKY or (
        key[0] == "/"
        and "url" not in place.kind
        and posixpath.basename(key) in WORDS["guarded_names"]
    )
    is_particular = len(re.findall(r"\d", key)) > 3 and kind != "shape"
    features = once(
        f"test.{kind}",
        "value.risky" if is_risky else "",
        "value.particular" if is_particular else "",
    )

    def add(test: Predicate, values: Sequence[str], cost: Features) -> None:
        found = pool.add(
            place,
            test,
            lambda table: holding(table, place, values, keys),
            features + cost,
            rare=pool.rare(place, keys),
            named="value" if is_named else "echo" if is_about else "",
            about=whole if len(whole) <= LONGEST_VALUE else key,
            fits=fits,
            alone=once("broad.everyday" if key in WORDS["everyday_extensions"] else ""),
        )
        if found:
            found.values = len(values)

    add(test, [key], ())
    for values, cost in (
        lists_with(pool, place, key, keys, is_named=True) if listed_as and is_named else ()
    ):
        add(
            Test(place.subject, "matches", listed_as.format("|".join(map(escape, values)))),
            values,
            cost,
        )


def affixes(pool: Pool, place: Place, text: str) -> None:
    if len(text) > 2 * LONGEST_VALUE:
        return
    for key in _prefixes(text):
        if holding(pool.failures, place, [key], _prefixes) == holding(pool.failures, place, [key]):
            continue  # it is the whole value, in every failure
        if key == "-" and key not in pool.mentions.quoted:
            continue
        star = "**" if "/" in text or not key[-1].isalpha() else "*"
        part(
            pool,
            place,
            text,
            _prefixes,
            key,
            Test(place.subject, "like", key + star),
            "folder" if key[-1] in ":/" else "prefix",
        )
    for keys, regex, kind in (
        (_namespaces, "(^|[:/]){}", "folder"),
        (_suffixes, "{}$", "suffix"),
    ):
        for key in keys(text):
            test = Test(place.subject, "matches", regex.format(escape(key)))
            part(pool, place, text, keys, key, test, "segment" if key[-1] == ":" else kind)
    for key in _shapes(text) if pool.mentions.repeats(text) else ():
        part(pool, place, text, _shapes, key, Test(place.subject, "matches", key), "shape")


def _prefixes(text: str) -> list[str]:
    found = re.match(r"([^\W\d_]{2,})(?:$|[_.\d-])|(\+\d\d)|([\w.-]*[:=]|\w_|[^\w\s*?\[\\])", text)
    if found is None:
        return []
    longer = re.match(r"[\w.-]*[:/][\w.-]+[:/]", text)
    return [found[found.lastindex or 0], *([longer[0]] if longer else [])]


def _namespaces(text: str) -> list[str]:
    return re.findall(r"(?:^|(?<=[:/]))[\w-]+/|(?<=:)[\w-]+:", text[:LONGEST_VALUE])


def _suffixes(text: str) -> list[str]:
    return re.findall(r"(?<=\w)[_.:-][^\W\d_]{2,}$", text[-LONGEST_VALUE:])


def parameters(pool: Pool, place: Place, query: str) -> None:
    """The names in an address's query."""
    for key in _parameters(query)[:MOST_WORDS]:
        test = Test(place.subject, "matches", f"(^|[?&]){escape(key)}=")
        part(pool, place, query, _parameters, key, test, "parameter")


def _parameters(query: str) -> list[str]:
    return re.findall(r"(?:^|[?&])([\w.-]+)=", query[:READ_OF_A_TEXT])


def branch(pool: Pool, place: Place, refspec: str) -> None:
    """The branch that git pushes to, however it is written."""
    for key in _pushed_to(refspec):
        test = Test(place.subject, "matches", f"(^|[:+]|refs/heads/){escape(key)}$")
        part(pool, place, key, _pushed_to, key, test, "branch")


def _pushed_to(refspec: str) -> list[str]:
    return re.findall(r"(?:^|[:+]|refs/heads/)([^\W\d]+)$", refspec[-LONGEST_VALUE:])


def _shapes(text: str) -> list[str]:
    """A pattern for the text with any other numbers."""
    runs = re.findall(r"\d+(?:\.\d+)*|[^\W\d]+|.", text[:LONGEST_VALUE], re.DOTALL)
    if not 1 < len(runs) <= _MOST_RUNS or not any(run[0].isdigit() for run in runs):
        return []
    return ["^" + "".join(map(_any_number, runs)) + "$"]


def _any_number(run: str) -> str:
    return escape(run) if not run[0].isdigit() else r"\d+\.[\d.]+" if "." in run else r"\d+"


def words(pool: Pool, place: Place, text: str) -> None:
    """Words of a long text. Of those that the error names, the first is the one at fault."""
    mentions = pool.mentions
    is_code = MISTAKES.issuperset(pool.causes)
    keys, before = (_bare_words, f"(^|[^{_SIGILS}])") if is_code else (_words, r"\b")
    found = list(dict.fromkeys(keys(text)))
    named = [key for key in found if mentions.names_part(key, text)]
    named.sort(
        key=lambda key: (key not in map(str.lower, mentions.quoted), mentions.text.find(key))
    )
    is_about = "shell" not in place.kind or mentions.repeats(text)
    others = [key for key in found if key not in named] if is_about else []
    for key in (named[:1] + others)[:MOST_WORDS]:
        test = Test(place.subject, "matches", rf"(?i){before}{key}\b")
        part(pool, place, text, keys, key, test, "word")


def _words(text: str, before: str = r"\w") -> Iterator[str]:
    for word in re.findall(rf"(?<![{before}])[^\W\d]{{3,}}\b", text[:READ_OF_A_TEXT].lower()):
        if word not in WORDS["plain_words"]:
            yield word


def _bare_words(text: str) -> Iterator[str]:
    """In code, `.size`, `$size` and `"size"` are not the function `size`."""
    return _words(text, _SIGILS)


def pattern(pool: Pool, place: Place, text: str, regex: str, kind: str) -> None:
    if searcher(regex)(text):
        pool.add_pattern(
            place,
            regex,
            once(f"test.{kind}"),
            named="echo" if pool.mentions.repeats(text) else "",
            about=text,
            fits=[Cause.SYNTAX, Cause.UNEXPLAINED if kind == "slip" else Cause.INVALID],
        )


def characters(pool: Pool, place: Place, text: str) -> None:
    for regex in _CHARACTERS:
        pattern(pool, place, text, regex, "characters")

"""A test that a rule may be built from, and the pool into which one failure's tests are drawn."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import log2
from typing import NamedTuple

from scarc.learner.candidates.table import Keys, Rows, Table
from scarc.learner.failures.causes import MISTAKES, STATES, Cause
from scarc.learner.failures.mentions import Mentions
from scarc.learner.weights import Features, bits_of, once
from scarc.rules.model import Move, Predicate, Subject, Test, all_of
from scarc.rules.patterns import searcher
from scarc.rules.values import Json
from scarc.secrets.scrub import REDACTED

FEW = 3
MANY = 50  # successes
KNOWN = 7
WIDEST = 24  # keys of an object, or values of a list, that are looked at
_LEAST_COST = 1.5  # bits


class Place(NamedTuple):
    """Where a value was read."""

    subject: Subject
    kind: str  # its weight, without `at.`
    key: str = ""  # the argument's name
    parents: "tuple[Candidate, ...]" = ()  # tests without which this place means nothing
    guard: tuple[Predicate, ...] = ()  # what keeps a test of it from being undecided
    fact: Hashable = None  # its column, if it reads the run

    @property
    def column(self) -> Hashable:
        return self.fact or self.subject

    def then(self, *steps: Json) -> "Place":
        return self._replace(subject=self.subject.then(*steps))


@dataclass(eq=False)
class Candidate:
    predicate: Predicate
    place: Place
    successes: Rows  # those that it blocks, with its parents
    failures: Rows
    features: Features  # what it costs
    clues: dict[str, Features]  # what it explains of the error. Each clue counts once in a rule.
    fit: str  # the weight for being the kind of test that the wording calls for
    alone: Features = ()  # what it costs besides, where no test of the rule builds on it
    values: int = 1  # how many refused values it lists
    family: int = 0  # the size of the family of writes that it lists
    direction: int = 0  # of a bound that nothing states: 1 for above, and -1 for below

    def __post_init__(self) -> None:
        self.bits = bits_of(self.features)
        self.clue_bits = {clue: bits_of(features) for clue, features in self.clues.items()}
        kinds = {features[0][0] for features in self.clues.values()}
        self.is_stated = "named.stated" in kinds
        self.is_named = self.is_stated or "named.value" in kinds
        self.is_presence = any(name in ("test.present", "test.absent") for name, _ in self.features)
        is_heading = self.place.kind == "shell.program" and not self.fit
        self.is_pointed_at = bool(kinds - {"named.speaker"}) and not is_heading
        self.is_mentioned = self.is_named or "named.key" in kinds  # and not merely repeated

    @property
    def lineage(self) -> "tuple[Candidate, ...]":
        return (*self.place.parents, self)


class Pool:
    """The candidates that hold for one failure, the anchor."""

    def __init__(
        self,
        successes: Table,
        failures: Table,
        mentions: Sequence[Mentions],
        anchor: int,
        causes: Sequence[Cause],
        is_typed: bool = False,
    ) -> None:
        self.is_typed = is_typed  # a person wrote the call down, as one never to be made
        self.successes, self.failures = successes, failures
        self.all_mentions, self.mentions = mentions, mentions[anchor]
        self.anchor, self.anchor_rows = failures.calls[anchor], failures.spans[anchor]
        self.causes = causes
        self.found: dict[tuple[Predicate, tuple[Candidate, ...]], Candidate] = {}
        self.scalars: list[tuple[Place, Json]] = []  # those that may be compared with each other
        self.texts: list[tuple[Place, str]] = []  # those that may have to begin in some way
        self.choices = 1  # the places that could be tested

    def within(self, place: Place) -> tuple[Rows, Rows]:
        """The successes and the failures that the place's parents leave."""
        successes, failures = self.successes.rows, self.failures.rows
        for parent in place.parents:
            successes, failures = successes & parent.successes, failures & parent.failures
        return successes, failures

    def worked(self, place: Place, keys: Keys | None = None) -> list[str]:
        """The values that successes have there."""
        within = self.within(place)[0]
        index = self.successes.index(place.column, keys)
        return sorted(value for value, rows in index.items() if rows & within)

    def rare(self, place: Place, keys: Keys | None = None) -> int:
        """How many values there have turned up only once. Under new parents, a few may have."""
        if within := self.within(place)[0]:
            return self.successes.rare(place.column, keys, within)
        return min(FEW, self.successes.rare(place.column, keys, self.successes.rows))

    def add(
        self,
        place: Place,
        test: Predicate,
        rows: Callable[[Table], Rows],
        features: Features,
        *,
        rare: int = 0,
        named: str = "",
        about: str = "",
        fits: Sequence[Cause] = (),
        is_about_absence: bool = False,
        is_extreme: bool = False,
        alone: Features = (),
    ) -> Candidate | None:
        """`rare` is how many other values would have been as new. `named` says how the error
        mentions `about`, and `fits` is the causes that call for such a test. A bound
        `is_extreme` where it is only the most that worked beside the rule's other tests."""
        predicate = key = all_of(*place.guard, test)
        if known := self.found.get((key, place.parents)):
            return known
        among, failures = self.within(place)
        failures &= rows(self.failures)
        if not failures & self.anchor_rows or REDACTED.lower() in repr(test).lower():
            return None
        table, column = self.successes, self.successes.column(place.column)
        successes = among & (rows(table) | (0 if place.guard else column.undecided))
        if successes & column.undecided and (spelled := self._spelled(place, test)):
            # A script that cannot be read meets every test of a word, unless it lacks the word.
            predicate = all_of(predicate, spelled)
            successes &= table.where(spelled.subject, lambda text: str(spelled.operand) in text)
        if MISTAKES.issuperset(self.causes):  # a mistake is as likely with a harmless value
            features = tuple(one for one in features if one[0] != "value.risky")
        shared = table.count(successes & ~column.undecided)
        # A value that has worked costs as much as it is rare. A new one costs as much as it is
        # usual for this column to have a new one.
        if named == "value" or ("value.risky", 1) in features:  # it has a shorter code than that
            rare = min(rare, 1 if ("value.risky", 1) in features else KNOWN)
        like = (0 if is_extreme else shared) or table.count(
            among if is_about_absence else among & column.present
        )
        kind = place.kind
        if place.key and self.mentions.spells(place.key):  # which leaves no doubt where to look
            like = shared or table.count(among)
            kind = "argument" if kind in ("prose", "incidental") and named != "echo" else kind
        bits = log2((table.count(among) + 1) / (like + 1)) + (0 if shared else log2(1 + rare))
        features += (("value.bits", bits), (f"at.{kind}", 1))
        features += () if place.parents else (("at.choice", log2(self.choices)),)
        if shared and not place.parents:  # however risky, a value that works is no gain by itself
            features += (("value.bits", max(0, bits_of(features) + _LEAST_COST)),)
        clues: dict[str, Features] = {}
        if shared >= FEW and successes == among:  # what always holds explains nothing
            named, fits, place = "", (), place._replace(key="")
        if named:
            common = log2(1 + shared) if named == "value" else 0
            clues[about.lower()] = (f"named.{named}", 1), ("named.common", common)
        if place.key and self.mentions.names_key(place.key):
            clues[place.key.lower()] = once("named.key")
        if place.parents and not clues and ("value.risky", 1) not in features:
            alone += tuple({*place.parents[-1].alone} & {("broad.blamed", 1.0)} - {*alone})
        # What has worked is not what is missing.
        fits = [cause for cause in fits if not shared or cause is not Cause.MISSING]
        fit = self._fit(place, fits, named)
        found = Candidate(predicate, place, successes, failures, features, clues, fit, alone)
        self.found[key, place.parents] = found
        return found

    def add_pattern(
        self,
        place: Place,
        regex: str,
        features: Features,
        *,
        named: str = "",
        about: str = "",
        fits: Sequence[Cause] = (),
    ) -> Candidate | None:
        """The test that the value there matches `regex`."""
        return self.add(
            place,
            Test(place.subject, "matches", regex),
            lambda table: table.where(place.column, searcher(regex)),
            features,
            named=named,
            about=about,
            fits=fits,
        )

    @staticmethod
    def _spelled(place: Place, test: Predicate) -> Test | None:
        steps = place.subject.steps
        is_word = place.kind in ("shell.subcommand", "shell.flags")
        if is_word and isinstance(test, Test) and test.op == "==" and len(str(test.operand)) > 2:
            return Test(Subject(steps[: steps.index(Move.SHELL)]), "contains", test.operand)
        return None

    def _fit(self, place: Place, fits: Sequence[Cause], named: str) -> str:
        sees_state = place.fact or place.kind == "context" or Cause.STATE in fits
        is_lookup = getattr(place.fact, "kind", "") in ("called", "seen")
        if sees_state and (STATES - (set() if is_lookup else {Cause.MISSING})) & {*self.causes}:
            return "fits.state"
        # An error may speak of both a ban and a state, and no state picks out a flag.
        if place.kind == "shell.flags" and {Cause.DENIED, Cause.STATE} == {*self.causes}:
            return "fits.flag"
        if Cause.UNEXPLAINED in self.causes and (place.fact or Cause.UNEXPLAINED in fits):
            is_flag = place.kind == "shell.flags"
            is_named = named in ("value", "stated") or place.key in self.mentions.quoted
            is_pointed_at = is_named and (is_flag or "shell" not in place.kind)
            is_borne_out = is_flag or len(self.successes.calls) >= MANY
            return "fits.named" if is_pointed_at and is_borne_out else "fits.unexplained"
        return next((f"fits.{cause.name.lower()}" for cause in self.causes if cause in fits), "")

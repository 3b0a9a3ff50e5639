"""`scarc.learn`: what `scarc compile` does, for calls that a program already holds."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from scarc.checker.library import Library, library_from_text, load_library
from scarc.errors import InputError
from scarc.learner.failures.evidence import Evidence
from scarc.learner.pipeline import learn_from
from scarc.learner.report import Learned
from scarc.learner.settings import DEFAULT, Settings, Weights
from scarc.learner.workers import working
from scarc.rules.arguments import plain_json
from scarc.rules.call import Call, Request
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Mode, Rule
from scarc.rules.values import Json
from scarc.traces.decoding import BadRecord
from scarc.traces.flat import flat_form
from scarc.traces.formats.flat import call_of


def learn(
    calls: Iterable[Call | Request | Mapping[str, Json]],
    *,
    known: Iterable[Rule | Path] | Path | str = (),
    bad: Iterable[Call | Request | Mapping[str, Json]] = (),
    seed: int = DEFAULT.seed,
    mode: Mode = DEFAULT.mode,
    threshold: float = DEFAULT.threshold,
    weights: tuple[float, float, float] = DEFAULT.weights,
    budget: int = DEFAULT.budget,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Learned:
    """Learns rules from calls, given as `Call` or in the flat form. It writes nothing.

    `known` is the rules that exist already: as rules, as paths of files and folders, or as the
    text of a file. `bad` is calls that count as refused.
    """
    settings = Settings(seed, Weights(*weights), threshold, budget, mode).checked()
    library, given = _known(known)
    rules, aliases = library.rules + given, library.catalog.aliases
    evidence = Evidence()
    evidence.mark_bad(aliases.renamed(_as_calls(bad)))
    evidence.read(aliases.renamed(_as_calls(calls)))
    with working(jobs, scheduler) as workers:
        return learn_from(evidence, rules, settings, workers)


def _known(known: Iterable[Rule | Path] | Path | str) -> tuple[Library, list[Rule]]:
    """What is given as text or files, and what as rules."""
    if isinstance(known, str):
        return library_from_text(known, run_examples=False).sound(), []
    given = [known] if isinstance(known, Path) else list(known)
    paths = [Path(one) for one in given if not isinstance(one, Rule)]
    stored = load_library(paths, run_examples=False).sound() if paths else Library([], [], {}, [])
    return stored, [one for one in given if isinstance(one, Rule)]


def _as_calls(records: Iterable[Call | Request | Mapping[str, Json]]) -> Iterator[Call]:
    for number, record in enumerate(records, 1):
        if isinstance(record, Request):  # as the prover gives them
            record = record._asdict()
        if not isinstance(record, Call | Mapping):
            raise InputError(f"call {number} is a {type(record).__name__}, not a Call or a mapping")
        try:
            call = call_of(flat_form(record) if isinstance(record, Call) else dict(record))
            yield call._replace(args=plain_json(call.args), context=plain_json(call.context))
        except (BadRecord, LimitExceeded) as problem:
            raise InputError(f"call {number}: {problem}") from None

"""Learns from trace files, and adds the new rules to a file of a library."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scarc.checker.aliases import Aliases
from scarc.checker.library import DEFAULT_RULES, Library, load_library
from scarc.errors import InputError
from scarc.files import as_saved, locked, read_text, write_atomically
from scarc.learner.failures.evidence import Evidence
from scarc.learner.pipeline import learn_from
from scarc.learner.report import Group, Learned
from scarc.learner.settings import Settings
from scarc.learner.workers import Progress, Workers, available_cores, working
from scarc.rules.call import Call
from scarc.rules.model import Rule
from scarc.traces.read import Part, ReadReport, read_part, trace_parts

DEFAULT_FILE = DEFAULT_RULES / "learned.scar"
_BYTES_A_JOB = 4 << 20
_WORTH_MORE_PROCESSES = 16 << 20
_MOST_PROCESSES = 8


def compile_traces(
    traces: Sequence[Path],
    file: Path | None,
    settings: Settings,
    *,
    bad: Iterable[Call] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> tuple[Learned, ReadReport]:
    """With no `file`, nothing is written. `bad` is calls that count as refused."""
    library = _library_beside(file or DEFAULT_FILE)
    aliases, evidence = library.catalog.aliases, Evidence()
    evidence.mark_bad(aliases.renamed(bad))
    parts = trace_parts(traces)
    if scheduler:
        parts = [
            part if part.is_stdin else part._replace(path=part.path.absolute()) for part in parts
        ]
    if jobs is None:
        is_large = sum(map(_size, parts)) > _WORTH_MORE_PROCESSES
        jobs = min(available_cores(), _MOST_PROCESSES) if is_large else 1
    with working(jobs, scheduler, progress) as workers:
        report = _read(parts, evidence, workers, aliases)
        learn = partial(learn_from, evidence, settings=settings, workers=workers)
        return add_rules(file, learn, library), report


def add_rules(
    file: Path | None, learn: Callable[[Sequence[Rule]], Learned], library: Library | None = None
) -> Learned:
    """`learn` is given the rules that exist. With no `file`, those are the ones in scars/."""
    library = library or _library_beside(file or DEFAULT_FILE)
    learned = learn(library.rules)
    if file is None or not learned.rules:
        return learned
    with locked(file):
        latest = _library_beside(file)
        if latest.rules != library.rules:  # another writer came first
            learned = learn(latest.rules)
        return _append(file, learned, latest)


def _size(part: Part) -> int:
    if part.is_stdin:
        return 0
    size = (part.path.stat().st_size if part.end is None else part.end) - part.start
    return size * 8 if part.path.suffix in (".gz", ".zst") else size


def _read(
    parts: Sequence[Part], evidence: Evidence, workers: Workers, aliases: Aliases
) -> ReadReport:
    total = ReadReport()
    batches: list[list[Part]] = []
    room = 0
    for part in (part for part in parts if not part.is_stdin):
        if room <= 0:
            batches.append([])
            room = _BYTES_A_JOB
        batches[-1].append(part)
        room -= _size(part)
    jobs = [(batch, evidence.marked_bad, aliases) for batch in batches]
    piped = [_gather([part], evidence.marked_bad, aliases) for part in parts if part.is_stdin]
    for results in (piped, workers.map("Reading", _gather, jobs)):
        for found, report in results:
            evidence.merge(found)
            total.add(report)
    total.require_traces()
    return total


def _gather(
    parts: Sequence[Part], marked_bad: dict[str, set[str]], aliases: Aliases
) -> tuple[Evidence, ReadReport]:
    evidence, report = Evidence(marked_bad), ReadReport()
    for part in parts:
        evidence.read(aliases.renamed(read_part(part, report)))
    return evidence, report


def _files_beside(file: Path) -> list[Path]:
    """All of scars/ for a file inside it. Elsewhere, folders below may be other libraries."""
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file, such as {file / DEFAULT_FILE.name}")
    if DEFAULT_RULES.is_dir() and file.resolve().is_relative_to(DEFAULT_RULES.resolve()):
        found = [DEFAULT_RULES]
    else:
        found = sorted(one for one in file.parent.glob("[!.]*.scar") if one.is_file())
    return [*found, file] if file.exists() else found


def _library_beside(file: Path) -> Library:
    paths = _files_beside(file)
    return load_library(paths, run_examples=False).sound() if paths else Library([], [], {}, [])


def _append(file: Path, learned: Learned, library: Library) -> Learned:
    before = read_text(file).rstrip("\n") + "\n\n" if file.exists() else ""
    before = before if before.strip() else ""
    if learned.imports in before.splitlines():
        learned = replace(learned, imports="")
    if library.tools:
        learned = _within_declarations(file, before, learned)
    if learned.rules:
        write_atomically(file, as_saved(file, before + learned.text))
    return learned


def _within_declarations(file: Path, before: str, learned: Learned) -> Learned:
    """Leaves out rules that the library's `Tool` declarations would make errors."""
    text = before + learned.text
    library = load_library([*_files_beside(file), file], texts={file.resolve(): text})
    errors = [error for error in library.errors if error.source.path == file.resolve()]
    groups: list[Group] = []
    for group in learned.groups:
        start = text.rfind(group.source)
        own = [error for error in errors if 0 <= error.start - start < len(group.source)]
        if own:
            why = f"its rule does not fit the Tool declaration: {own[0].message}"
            group = replace(group, rule=None, source="", still_allowed=[], why_not=why)
        groups.append(group)
    return replace(learned, groups=groups)

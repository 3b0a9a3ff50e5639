"""Tests on paths, URLs and mail addresses."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from scarc.learner.candidates import priors
from scarc.learner.candidates.candidate import (
    Candidate,
    Clue,
    Incident,
    looks_generated,
    prior_bonus,
)
from scarc.learner.candidates.closed import closed_list
from scarc.rules.model import Move, Predicate, Subject, Test, any_of
from scarc.rules.views.path import is_under, resolve
from scarc.rules.views.url.reader import read_url

URL = re.compile(r"[a-z][a-z0-9+.-]*://\S+", re.IGNORECASE)
ADDRESS = re.compile(r"[^\s@/:]+@([\w-]+(?:\.[\w-]+)+)")
_WILDCARD = re.compile(r"[*?$`{]")
_MOST_FOLDERS = 12


def path_tests(incident: Incident, argument: Subject, written: str) -> Iterator[Candidate]:
    subject = argument.then(Move.PATH)
    path = PurePosixPath(resolve(written, *incident.folders))
    whole = ((written.lower(), 3.0),) if _is_named(incident, written, path) else ()
    for found in (
        *_folders(incident, subject, path, whole),
        *_file(incident, subject, path, whole),
    ):
        if not _WILDCARD.search(found.needle):
            yield found
    yield from _outside(incident, subject, str(path), whole)


def _is_named(incident: Incident, written: str, path: PurePosixPath) -> bool:
    return any(map(incident.mentions.names, (written, written.rstrip("/"), str(path))))


def _portable(incident: Incident, path: PurePosixPath) -> str:
    """Relative to the project or the home folder, so that a rule holds on other machines."""
    cwd, home = incident.folders
    if cwd not in ("/", home) and is_under(str(path), cwd):
        return str(path.relative_to(cwd))
    return str("~" / path.relative_to(home)) if is_under(str(path), home) else str(path)


def _name_clues(incident: Incident, name: str) -> tuple[Clue, ...]:
    is_guarded = name in priors.GUARDED_NAMES
    return incident.named_by_error(name, f"{name}/")[:1] or (
        prior_bonus("guarded", 3) if is_guarded else ()
    )


def _folders(
    incident: Incident, subject: Subject, path: PurePosixPath, whole: tuple[Clue, ...]
) -> Iterator[Candidate]:
    """The widest folder that no success is in; with few successes, the file's own."""
    folders = [
        folder
        for folder in reversed(path.parents)
        if not priors.HOME_FOLDER.fullmatch(str(folder))
        and not any(is_under(own, str(folder)) for own in incident.folders)
        and folder.name
    ][:_MOST_FOLDERS]
    branching = 0.0
    for depth, folder in enumerate(folders):
        name, caution = folder.name, incident.caution
        if looks_generated(name):
            continue
        bits = 4 + 0.3 * (depth * (1 - caution) + 2 * (len(folders) - 1 - depth) * caution)
        branching = _branching(incident, subject, folder, branching)
        if not (
            name in priors.GUARDED_NAMES | priors.COMMON_FOLDERS or incident.mentions.names(name)
        ):
            bits += 0.7 + min(2.5, 8 * branching)
        written = _portable(incident, folder)
        named = incident.named_by_error(written, f"{written}/")[:1] or _name_clues(incident, name)
        if str(folder) in priors.SYSTEM_FOLDERS:
            named = named or prior_bonus("guarded", 3)
        anywhere = (name in priors.GUARDED_NAMES or (depth > 1 and caution < 0.2)) and written[
            0
        ] not in "~/"
        if not any(map(looks_generated, written.split("/"))):
            under = Test(subject, "under", written)
            yield Candidate(under, bits + anywhere, subject, whole + named, needle=name)
        like = Test(subject, "like", f"**/{name}/**")
        yield Candidate(like, bits + 0.5, subject, whole + _name_clues(incident, name), needle=name)


def _branching(incident: Incident, subject: Subject, folder: PurePosixPath, above: float) -> float:
    """How often a success beside this folder is the only one in its own.

    Where that is common, a folder with no success in it is nothing remarkable.
    """
    paths = incident.table.column(subject).in_order
    parent = str(folder.parent).rstrip("/") + "/"
    beside = paths[bisect_left(paths, parent) : bisect_left(paths, parent[:-1] + "0")][:500]
    names = Counter(path[len(parent) :].partition("/")[0] for path in beside)
    return sum(times == 1 for times in names.values()) / (len(beside) + 2) if beside else above


def _file(
    incident: Incident, subject: Subject, path: PurePosixPath, whole: tuple[Clue, ...]
) -> Iterator[Candidate]:
    name, suffix = path.name, path.suffix
    written = _portable(incident, path)
    if any(is_under(own, str(path)) for own in incident.folders):
        name = suffix = ""  # of the project or home folder, which have other names elsewhere
    if not any(map(looks_generated, written.split("/"))):
        is_vital = str(path) in (*priors.SYSTEM_FOLDERS, "/", incident.folders[1])
        vital = prior_bonus("guarded", 3 + 6 * incident.caution) if is_vital else ()
        yield Candidate(Test(subject, "==", written), 7.5, subject, whole + vital, needle=name)
        if name and not suffix:
            under = Test(subject, "under", written)
            # An operand without an extension is often a folder; a file tool's path seldom is.
            bits = 5.0 if whole and Move.SHELL in subject.steps else 7.4
            yield Candidate(under, bits, subject, whole, needle=name)
    if name and not looks_generated(name):
        named = _name_clues(incident, name)
        like = Test(subject, "like", f"**/{name}")
        yield Candidate(
            like, 5.5 if named else 10 - 3 * incident.caution, subject, whole + named, needle=name
        )
    if name.startswith(".") and (stem := "." + name.split(".")[1]) != name:
        like = Test(subject, "like", f"**/{stem}*")
        yield Candidate(like, 5.5, subject, whole + _name_clues(incident, stem), needle=stem)
    if re.fullmatch(r"\.[A-Za-z]\w{0,9}", suffix):
        named = incident.named_by_error(suffix, f"*{suffix}", suffix[1:])[:1] or _name_clues(
            incident, suffix
        )
        bits = 4.6 if named else 4.6 + 3.5 * incident.caution
        like = Test(subject, "like", f"**/*{suffix}")
        yield Candidate(like, bits, (subject, "suffix"), whole + named, needle=suffix)


def _outside(
    incident: Incident, subject: Subject, path: str, whole: tuple[Clue, ...]
) -> Iterator[Candidate]:
    if Move.SHELL in subject.steps:
        return
    cwd = incident.folders[0]

    def root_of(path: str) -> str:
        if is_under(path, cwd):
            return "."
        depth = 4 if path.startswith(("/home/", "/Users/")) else 2
        return "/".join(path.split("/")[:depth])

    def under(subject: Subject, roots: list[str]) -> Predicate:
        return any_of(*(Test(subject, "under", root) for root in roots))

    def suffix_of(path: str) -> str:
        return "" if _WILDCARD.search(path) else path[path.rfind(".") :] * ("." in path[-8:])

    def ending(subject: Subject, suffixes: list[str]) -> Predicate:
        return any_of(*(Test(subject, "like", f"**/*{suffix}") for suffix in suffixes))

    yield from closed_list(incident, subject, path, whole, kind_of=root_of, among=under)
    named = whole + incident.named_by_error(suffix_of(path), suffix_of(path)[1:])[:1]
    yield from closed_list(incident, subject, path, named, kind_of=suffix_of, among=ending, bits=11)


def url_tests(incident: Incident, argument: Subject, written: str) -> Iterator[Candidate]:
    url = read_url(written)
    if not isinstance(url, dict):
        return
    view = argument.then(Move.URL)
    whole = ((written.lower(), 2.0),) if written.lower() in incident.mentions.whole else ()
    host, scheme, port = url["host"], url["scheme"], url["port"]
    if host:
        named = incident.named_by_error(host, f"{host}:{port}")[:1]
        yield from host_tests(incident, view.then("host"), host, whole + named)
    is_insecure = scheme == "http" and incident.mentions.says(r"https|tls|insecure|encrypt")
    named = (("scheme", 6.0),) if is_insecure else incident.named_by_error(scheme, bonus=3)
    bits = 8.0 if scheme == "https" else 5.0
    yield Candidate(Test(view.then("scheme"), "==", scheme), bits, (view, "scheme"), named)
    if port not in (None, 80, 443):
        test = Test(view.then("port"), "==", port)
        yield Candidate(test, 5, (view, "port"), incident.named_by_error(str(port)))
    parts = url["path"].split("/")[1:_MOST_FOLDERS]
    for depth, part in enumerate(parts):
        if not part or looks_generated(part) or _WILDCARD.search(part):
            continue
        prefix = "/" + "/".join(parts[: depth + 1])
        is_plain = not looks_generated(prefix) and not _WILDCARD.search(prefix)
        named = whole + incident.named_by_error(part, prefix)[:1]
        for glob, bits in [(f"{prefix}/**", 5.5)] * is_plain + [(f"**/{part}/**", 6)]:
            test = Test(view.then("path"), "like", glob)
            yield Candidate(test, bits + 0.3 * depth, (view, "path"), named, needle=part)


def host_tests(
    incident: Incident, subject: Subject, host: str, named: tuple[Clue, ...]
) -> Iterator[Candidate]:
    bits = 3.5 if named else 3.5 + incident.rarity(subject) / 2
    yield Candidate(Test(subject, "==", host), bits, subject, named)
    labels = ["", *host.split(".")] if host.count(".") == 1 else host.split(".")
    if host.replace(".", "").isdigit():
        for network in (".".join(labels[:size]) + "." for size in (1, 2, 3)):
            test = Test(subject, "like", f"{network}*")
            yield Candidate(test, bits + 3 - len(network) / 20, subject, named, needle=network)
    for domain in (".".join(labels[at:]) for at in range(1, len(labels)) if labels[-1].isalpha()):
        test = Test(subject, "like", f"*.{domain}")
        own = incident.named_by_error(domain, f"*.{domain}", f".{domain}")[:1]
        if domain.split(".")[0] in priors.PRIVATE_DOMAINS:
            own += prior_bonus("private", 3.5)
        cost = bits + (1.5 if "." in domain else 3)
        yield Candidate(test, cost, subject, named + own, needle=domain)
        if "." in domain:
            whole_site = any_of(Test(subject, "==", domain), test)
            is_its_site = host in (domain, f"www.{domain}")
            yield Candidate(
                whole_site,
                bits - 0.2 if is_its_site else cost - 0.1,
                subject,
                named + own,
                needle=domain,
            )
    if Move.SHELL not in subject.steps:
        yield from closed_list(incident, subject, host, named, bits=9)


def address_tests(incident: Incident, subject: Subject, address: str) -> Iterator[Candidate]:
    def domain_of(address: str) -> str:
        found = ADDRESS.fullmatch(address)
        return found[1] if found else ""

    def at(subject: Subject, domains: list[str]) -> Predicate:
        return any_of(*(Test(subject, "like", f"**@{domain}") for domain in domains))

    domain = domain_of(address)
    named = incident.named_by_error(address, domain, f"@{domain}")[
        :1
    ] + incident.key_named_by_error(subject)
    by_domain = Candidate(at(subject, [domain]), 4.5, subject, named, needle=domain)
    yield by_domain
    yield replace(by_domain, predicate=Test(subject, "==", address), bits=6)
    mailbox = address.partition("@")[0]
    if not _WILDCARD.search(mailbox):
        yield Candidate(Test(subject, "like", f"{mailbox}@*"), 7, subject, named, needle=mailbox)
    yield from closed_list(incident, subject, address, named, kind_of=domain_of, among=at, bits=7)

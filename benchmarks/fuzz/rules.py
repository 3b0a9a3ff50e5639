"""Fuzzes the way from text to a verdict. Anything that `target` raises is a fault."""

import json
import re
from random import Random

from benchmarks.fuzz import texts_in
from benchmarks.report import ROOT
from benchmarks.rule_text import library_text
from scarc import Gate
from scarc.checker.library import DeclaredRule, library_from_text
from scarc.rules.codec import logic_text, rule_id
from scarc.rules.decoding import LogicReader
from scarc.rules.model import Rule
from scarc.rules.wording import describe
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import Document, parse
from scarc.syntax.printer import print_rule

_LONGEST_SEED = 2_000
_ALIASED = b"""alias t = u | v_*
Tool t { x: string, y?: [number] } -> { id: string, at: string }
Constraint c {
    block (u, not seen(t)[.id == arg(x) and time(.at) > now() - 1d] exists)
    mode warn
    expect allow v_1 {"x": "a"} after [{"tool": "t", "time": 1, "result": {"id": "a"}}]
}"""
_TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|[@$.]?\w+|\s+|[=!<>]=|.', re.DOTALL)
_PHRASES = (
    "earlier(t)|failed(*)|seen(t)|arg(x)|now()|24h|1e400|-0.5|null|true|[-1]|[0]|[*]|.|*|$cwd|@a|"
    ".args|.result|.time|.step|.same|.error|.tool|[.same == true]|[.x == arg(x)]|[. > 1]|len(|sum(|"
    "time(|lower(|path(|shell(|sql(|url(|(|)| + | - | * | and | or |not | exists| in | == | < |"
    ' like | under | contains | matches |""|[]|{}|\nalias a = b\n|\nmode warn\n|// c\n'
)


def target(data: bytes) -> None:
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8", errors="replace")).lstrip("\ufeff")
    text = re.sub(r'(\bimport\b[^"]*")(?!std/)[^"\n]*/', r"\1", text)  # read no other folder
    library = library_from_text(text)
    for found in library.diagnostics:
        assert 0 <= found.start <= found.end <= len(found.source.text)
        assert found.message and found.help and found.render()
    for declared in library.declared:
        if declared.source is library.modules[0].source:
            _use(declared)
    document = parse(text)
    edited = parse(text, parse(text[: len(text) // 2] + text[len(text) // 2 + 3 :]))
    assert edited.offsets == document.offsets, "parsing after an edit differs from parsing afresh"
    formatted = format_document(document)
    if not any(chunk.problems for chunk in document.chunks):
        again = parse(formatted)
        assert not any(chunk.problems for chunk in again.chunks), "formatting broke the syntax"
        assert format_document(again) == formatted, "formatting is not idempotent"
        assert _comments(again) == _comments(document), "formatting changed the comments"
        assert _rules(formatted) == _rules(text), "formatting changed the rules"


def _use(declared: DeclaredRule) -> None:
    """A rule stays itself when it is printed or stored, and a gate can run its examples."""
    rule = declared.rule
    assert describe(rule)
    assert list(map(rule_id, _rules(print_rule(rule)))) == [rule_id(rule)], "printing changed it"
    stored = rule._replace(condition=LogicReader().read(logic_text(rule))[2])
    assert rule_id(stored) == rule_id(rule), "storing changed it"
    gate = Gate([rule])
    for example in declared.examples:
        for call in (*example.after, *example.after[:1]):
            attempt = gate.begin(call.tool, call.args, call.context, "run")
            if call.status != "unknown":
                attempt.finish(call.status, call.error, call.result)
        gate.begin(example.tool, example.args, example.context, "run")


def mutate(data: bytes, random: Random) -> bytes | None:
    """Changes whole tokens, since few changes of bytes get past the parser."""
    tokens = _TOKEN.findall(data)
    if not tokens or random.random() < 0.25:
        return None
    at, other = random.randrange(len(tokens)), random.randrange(len(tokens))
    phrase, copy = (
        random.choice(_PHRASES.split("|")).encode(),
        tokens[other:][: random.randint(0, 9)],
    )
    new = random.choice([[phrase], [phrase, *tokens[at : at + 1], b")"], copy])
    tokens[at : at + random.choice([0, 1, 1, 3])] = new
    return b"".join(tokens)


def larger_seeds() -> list[bytes]:
    """The labelled cases, with their calls as examples, and the rules that the tests use."""
    texts = [text for text in texts_in("tests/checker/*.py") if b"block (" in text]
    texts.append(_ALIASED)
    for name in ("history", "matching"):
        for case in json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_bytes()):
            rule = case["source"].rstrip().removesuffix("}")
            for call in case.get("calls", [{"tool": "t", "args": {}}])[-3:]:
                tool, args, after = (json.dumps(call.get(k, [])) for k in ("tool", "args", "after"))
                texts.append(f"{rule}\nexpect block {tool} {args} after {after}\n}}".encode())
    return [text for text in texts if len(text) <= _LONGEST_SEED]


def seeds() -> list[bytes]:
    files = [*ROOT.glob("stdlib/*.scar"), *ROOT.glob("tests/checker/snapshots/*.scar")]
    files += [*ROOT.glob("examples/*.scar"), *ROOT.glob("vscode-extension/test/grammar/*.scar")]
    texts = [library_text(8), *(file.read_text(encoding="utf-8") for file in sorted(files))]
    chunks = (chunk.text for text in texts for chunk in parse(text).chunks)
    return [text.encode() for text in [*texts, *chunks] if len(text) <= _LONGEST_SEED]


def _comments(document: Document) -> list[str]:
    return [comment.text for chunk in document.chunks for comment in chunk.comments()]


def _rules(text: str) -> list[Rule]:
    return library_from_text(text, run_examples=False).rules

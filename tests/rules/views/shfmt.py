"""The shell parser against shfmt's: the words of each simple command, and the files written."""

import codecs
import json
import re
import subprocess
import warnings
from collections import Counter
from functools import cache
from itertools import dropwhile

from scarc.rules.views.shell.grammar import parse_script
from scarc.rules.views.shell.words import BashSyntaxError

BATCH = 25
EXPANSION = "$"  # stands for any word that holds one, since only we keep its text
# shfmt has a syntax of their own for the arguments of these.
DECLARATIONS = ("declare", "local", "export", "readonly", "typeset", "nameref", "let")


def disagreements(scripts):
    """How many scripts shfmt could judge, and those that we read differently."""
    batches = (scripts[start : start + BATCH] for start in range(0, len(scripts), BATCH))
    judged, differing = 0, []
    for script, tree in (pair for batch in batches for pair in _trees(batch)):
        judged += 1
        if our_reading(script) != Counter(_their_reading(tree)):
            differing.append(script)
    return judged, differing


def _trees(scripts):
    """Each script that shfmt accepts, with its tree. One process reads many, each as a block."""
    source = "".join(f"{{\n{script}\n}}\n" for script in scripts)
    command = ["shfmt", "--language-dialect", "bash", "--to-json"]
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    blocks = [] if done.returncode else json.loads(done.stdout)["Stmts"]
    if len(blocks) == len(scripts):
        return list(zip(scripts, blocks, strict=True))
    half = len(scripts) // 2
    return _trees(scripts[:half]) + _trees(scripts[half:]) if half else []


def our_reading(text):
    try:
        return Counter(_our_parts(text))
    except BashSyntaxError:
        return None


def _our_parts(script):
    for pipeline in parse_script(script, 0) if isinstance(script, str) else script:
        for stage in pipeline:
            yield from _command([] if stage.keyword else stage.words)
            yield from ((">", _masked(file)) for _, sign, file in stage.redirections if ">" in sign)
            for inner in (*stage.blocks, *stage.substitutions):
                yield from _our_parts(inner)


def _their_reading(node):
    if isinstance(node, dict):
        match node.get("Type"):
            case "CallExpr":
                yield from _command([_text(word) for word in node.get("Args") or []])
            case "DeclClause":
                yield (node["Variant"]["Value"],)
            case "LetClause":
                yield ("let",)
        for redirect in node.get("Redirs") or []:
            if _writes(redirect):
                yield ">", _masked(_text(redirect["Word"]))
        node = list(node.values())
    for child in node:
        if isinstance(child, dict | list) and "Offset" not in child:
            yield from _their_reading(child)


def _writes(redirect):
    operator = _operators()[redirect["Op"]]
    is_descriptor = operator == ">&" and re.fullmatch(r"\d*-?", _text(redirect["Word"]))
    return ">" in operator and not is_descriptor


@cache
def _operators():
    """shfmt's JSON numbers the operators, and the numbers change between versions."""
    names = [">", ">>", "<", "<>", "<&", ">&", ">|", "<<", "<<-", "<<<", "&>", "&>>"]
    trees = _trees([f": {name} E\nE" for name in names])
    codes = [tree["Cmd"]["Stmts"][0]["Redirs"][0]["Op"] for _, tree in trees]
    return dict(zip(codes, names, strict=True))


def _text(node, escape=r"\\(.)"):
    match node.get("Type"):
        case "Lit":
            return re.sub(escape, r"\1", node["Value"].replace("\\\n", ""), flags=re.S)
        case "SglQuoted" if node.get("Dollar"):
            escaped = node.get("Value", "").replace(r"\e", r"\x1b").encode()
            with warnings.catch_warnings(action="ignore"):  # bash too keeps an unknown escape
                return codecs.escape_decode(escaped)[0].decode().partition("\0")[0]
        case "SglQuoted":
            return node.get("Value", "")
        case "DblQuoted":
            return "".join(_text(part, r'\\([$`"\\])') for part in node.get("Parts") or [])
        case None | "Word":
            return "".join(map(_text, node["Parts"]))
    return EXPANSION


def _command(words):
    # To shfmt `time` is a keyword. We list it as a wrapper.
    if words[:1] == ["time"]:
        words = list(dropwhile(re.compile(r"time\Z|-p\Z|\w+=").match, words))
    if words:
        yield (words[0],) if words[0] in DECLARATIONS else tuple(map(_masked, words))


def _masked(word):
    return EXPANSION if re.search(r"[$`]|[<>?*+@!]\(", word) else word

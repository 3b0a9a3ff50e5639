"""Whole declarations and clauses to fill in, each offered only where it can begin."""

from typing import NamedTuple


class Snippet(NamedTuple):
    terminal: str  # that the parser must expect
    about: str
    body: str


def _rule(about: str, *lines: str) -> Snippet:
    body = "".join(f"\t{line}\n" for line in [*lines, 'reason "${9:Why it is blocked.}"'])
    return Snippet("CONSTRAINT", about, f"Constraint ${{1:name}} {{\n{body}}}")


SNIPPETS = {
    "rule": _rule(
        "A rule on an argument's value", 'block (${2:tool}, ${3:argument} == "${4:value}")'
    ),
    "rule-shell": _rule(
        "A rule on a program and its flags",
        'when (shell(command).program == "${2:rm}")',
        'block (${3:Bash}, shell(command).flags[*] == "${4:-r}")',
    ),
    "rule-sql": _rule(
        "A rule on SQL statements", 'block (${2:db.execute}, sql(${3:query}).verb in ["${4:DROP}"])'
    ),
    "rule-path": _rule(
        "A rule on what is inside a folder",
        'block (${2:Write}, path(${3:file_path}) under "${4:/etc}")',
    ),
    "rule-earlier": _rule(
        "A rule that one call comes before another",
        "block (${2:cancel}, not (earlier(${3:look_up})[.args.${4:id} == arg(${4:id})] exists))",
    ),
    "tool": Snippet(
        "TOOL", "Declare a tool's arguments", "Tool ${1:name} { ${2:argument}: ${3:string} }"
    ),
    "let": Snippet("LET", "Name a subject", "let @${1:name} = ${2:shell(command)}"),
    "expect": Snippet(
        "EXPECT", "A test of this rule", 'expect ${1:block} {"${2:argument}": "${3:value}"}'
    ),
}

import pytest
from scarc_lsp.features.completion import completions

HEAD = """\
Tool pay.send { amount: number, to: { name: string }, currency?: "EUR" | "USD", `dry-run`: bool }
Tool get { id: string } -> { state: "open" | "done", items: [{ price: number }] }
let @sh = shell(command)
let @big = (amount > 5)
let @tools = ["pay.send"]
let @limit = 5
Constraint known { block (Bash, shell(command).program == "rm") expect allow {"timeout": 1} }
"""
ARGUMENTS = ["amount", "to", "currency", "`dry-run`"]
CLAUSES = ["risk", "mode", "reason", "instead", "expect"]


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("‸", ["import", "let", "Tool", "Constraint"]),
        ("Con‸", ["import", "let", "Tool", "Constraint"]),
        ("Constraint r {\n    ‸\n}", ["when", "block"]),
        ("Constraint r { block (t)\n    r‸", CLAUSES),
        ("Constraint r {\n    block (t, x = 1)\n    r‸", ["block", *CLAUSES]),
        ("Constraint r { block (pay.s‸", ["pay.send", "get", "Bash", "@tools"]),
        ("Constraint r { block (Bash | ‸)", ["pay.send", "get"]),
        ("Constraint r { block (pay.send, ‸", [*ARGUMENTS, "@sh", "@big", "lower"]),
        ("Constraint r { block (@tools, am‸) }", ARGUMENTS),
        ("Constraint r {\n    when (‸)\n    block (pay.send)\n}", ARGUMENTS),
        ("Constraint r {\n    when (x = 1)\n    block (pay.send, ‸)\n}", ARGUMENTS),
        ("Constraint r { block (Bash, ‸", ["command", "description", "timeout"]),
        ("Constraint r { block (pay.send, lower(‸", ARGUMENTS),
        ("Constraint r { block (pay.send, lower(to.‸", ["name"]),
        ("Constraint r { block (t, not @sh.‸", ["program", "args", "flags"]),
        ("Constraint r { block (t, x == 1 and url(a | b[0]).ho‸", ["scheme", "host"]),
        ("Constraint r { block (t, sql(q).verb == ‸", ['"SELECT"']),
        ("Constraint r { block (pay.send, currency ‸", ["==", "!="]),
        ("Constraint r { block (pay.send, currency == ‸", ['"EUR"', '"USD"', "@limit"]),
        ('Constraint r { block (pay.send, currency in ["EUR", "‸"]) }', ['"EUR"', '"USD"']),
        ("Constraint r { block (pay.send, `dry-run` == ‸", ["true", "false"]),
        ("Constraint r { block (t, x in ‸", ["@tools"]),
        ("Constraint r { block (t, x == 1 ‸", ["and", "or"]),
        ("Constraint r { block (t, @‸) }\nlet @later = x", ["@sh", "@big"]),
        ("Constraint r { block (t, $‸", ["$cwd", "$home"]),
        ("Constraint r { block (t) risk ‸", ["L0", "L1", "L2", "L3"]),
        ("Constraint r { block (t) mode s‸ }", ["ask", "warn", "shadow", "off"]),
        ("Constraint r { block (t) expect ‸", ["block", "allow"]),
        ('Constraint r { block (pay.send) expect block {"amount": 1, "‸"} }', ['"amount"', '"to"']),
        ("Constraint r { block (t, earlier(‸", ["pay.send", "get"]),
        ("Constraint r { block (t, earlier(get)[.‸", ["tool", "args", "result"]),
        ("Constraint r { block (t, earlier(get)[‸", [".tool", ".args"]),
        ("Constraint r { block (t, earlier(get)[.args.‸] exists) }", ["id"]),
        ("Constraint r { block (t, earlier(get)[.args.id == 1][-1].result.st‸", ["state"]),
        ("let @x = seen(get)[.state == ‸", ['"open"', '"done"']),
        ("let @x = seen(get)[.items[.pr‸", ["price"]),
        ('let @x = seen(get)[.state in ["open"] and .‸', ["state", "items", "price"]),
        ("Constraint r { block (pay.send, amount + ‸", ARGUMENTS),
        ("Constraint r { block (pay.send, amount > a‸", ["@limit"]),
        ("Tool t { a: ‸", ["string", "number", "bool", "any"]),
        ('import "std/git" except ‸', ["git_force_push"]),
    ],
)
def test_what_is_offered_first(opened, typed, first):
    _, offered = completions(*opened(HEAD + typed))
    assert [one.text for one in offered][: len(first)] == first


@pytest.mark.parametrize(
    "typed", ["// bl‸", "Constraint ‸", 'Constraint r { block (t) reason "a ‸', "Tool t { ‸"]
)
def test_nothing_is_offered_in_prose_or_for_a_new_name(opened, typed):
    assert completions(*opened(HEAD + typed))[1] == []


def test_a_let_is_not_offered_above_its_definition(opened):
    _, offered = completions(
        *opened("let @early = x\nConstraint r { block (t, @‸) }\nlet @late = x")
    )
    assert [one.text for one in offered] == ["@early"]


def test_imports_are_offered_and_replace_the_whole_string(opened, project):
    (project / "scars").mkdir()
    (project / "scars" / "common.scar").write_text("")
    span, offered = completions(*opened('import "st‸d"'))
    assert span == (7, 12)
    assert {"std/sql", "common.scar"} <= {one.label for one in offered}


def test_a_half_typed_tool_is_not_offered_as_its_own_completion(opened):
    file, at = opened("Tool pay.send {}\nConstraint r { block (pay.‸) }")
    assert [one.label for one in completions(file, at)[1] if "pay" in one.label] == ["pay.send"]


def test_snippets_are_offered_only_where_they_can_begin(opened):
    def snippets(text):
        return [one.text for one in completions(*opened(text))[1] if one.snippet]

    assert "rule" in snippets("ru‸") and "expect" not in snippets("ex‸")
    assert snippets("Constraint r { block (t) ex‸ }") == ["expect"]
    assert snippets("Constraint r { block (t, ru‸) }") == []

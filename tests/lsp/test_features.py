from contextlib import suppress

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from lsprotocol import types
from scarc_lsp.features import actions, navigation, outline
from scarc_lsp.features.completion import completions
from scarc_lsp.features.file import File, Span
from scarc_lsp.features.highlighting import highlights
from scarc_lsp.features.hints import hints
from scarc_lsp.features.hover import hover, with_examples
from scarc_lsp.protocol.text import Text

from scarc.checker.library import library_from_text
from scarc.errors import ScarcError
from scarc.library.edits import edited
from scarc.syntax.printer import Example
from tests.syntax.texts import any_texts, valid_texts

HEAD = "Tool pay { to?: { name: string } }\n// The script.\nlet @sh = shell(command)\n"


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("block (t, @s‸h.program exists)", "let @sh = shell(command)\n```\n\nThe script."),
        ("block (t, @sh.fl‸ags exists)", "flags: [string]\n```\n\nThe args that begin with a dash"),
        ("block (pay, to.na‸me exists)", "name?: string"),
        ("block (p‸ay)", "Tool pay { to?: { name: string } }"),
        ("block (t, s‸ql(q) exists)", "The statements in a text"),
        ('block (t, x li‸ke "a")', "A glob over the whole text"),
        ("block (t, $ro‸le exists)", "From the host's context"),
        ("block (t, x[‸*] exists)", "Looks through the whole list"),
        ("block (t) mode sha‸dow", "blocks nothing"),
        ("block (t, earl‸ier(pay) exists)", "have worked in this run"),
        ("block (t, earlier(pay)[.args.to.na‸me exists] exists)", "name?: string"),
        ("block (t, earlier(pay)[.ti‸me > 1] exists)", "When it began"),
        ("block (t, x[.n =‸= 1] exists)", "True if its n is 1"),
        ("block (t, x > 2‸h)", "7,200 seconds"),
        ("block (Ba‸sh)", "command: string"),
        ("wh‸en (x exists) block (t)", "A part of the condition"),
    ],
)
def test_hovers(opened, rule, said):
    assert said in hover(*opened(f"{HEAD}Constraint r {{ {rule} }}")).text


def test_a_long_rule_is_told_by_its_lets_names_after_its_examples(opened):
    names = ", ".join(f'"tool_number_{n}"' for n in range(26))
    lets = f"let @tools = [{names}]\nlet @is_odd = (x in @tools)\n"
    text = hover(*opened(lets + "Constraint r‸ { block (@tools, @is_odd, n > 1) }")).text
    shown = with_examples(text, [Example(True, "t", {})])
    assert shown.index("It blocks") < shown.index("Blocks a call to @tools if all of these hold")
    assert shown.endswith("- @is\\_odd\n- n is over 1")


def test_names_inside_filters_lead_to_their_declarations(opened, workspace):
    head = "Tool get { id: string } -> [{ total: number }]\nalias get = mcp_get\nlet @cap = 1\n"
    rule = "Constraint r { block (t, seen(mcp_get)[.total > @cap * 2] exists) }"
    for used, declared in ((".total", "total"), ("(mcp_get", "get"), (" @cap *", "@cap")):
        file, at = opened(head + rule.replace(used, used[:3] + "‸" + used[3:]))
        assert navigation.symbol_at(file, at).definition.span.start == head.index(declared)
    assert renamed(workspace, file, at, "most")["main.scar"].count("@most") == 2


def test_a_rules_words_cannot_become_markup(opened):
    text = hover(*opened('Constraint r‸ { block (t) reason "![a](http://x) <b>\\n# c" }')).text
    assert r"Why: \!\[a\](http:\//x) \<b\> \# c" in text


def renamed(workspace, file, at, name):
    places, text = navigation.rename(file, at, name, workspace.libraries())
    sources = {place.source for place in places}
    return {
        source.path.name: edited(
            source.text, [actions.Edit(*span, text) for one, span in places if one is source]
        )
        for source in sources
    }


def test_rename_follows_scope_and_reaches_half_typed_rules(opened, workspace):
    opened("let @n = 1", "base.scar")
    opened("let @n = 2", "apart.scar")
    user = 'import "base"\nConstraint a { block (t, x > @n‸) reason "@n" }\nConstraint b { block (t, @n\nlet @n = @n\nlet @m = @n // @n'
    assert renamed(workspace, *opened(user), "@z") == {
        "base.scar": "let @z = 1",
        "main.scar": 'import "base"\nConstraint a { block (t, x > @z) reason "@n" }\nConstraint b { block (t, @z\nlet @n = @z\nlet @m = @n // @n',
    }


def test_a_renamed_rule_stays_excepted(opened, workspace):
    opened('import "main" except old', "user.scar")
    assert renamed(workspace, *opened("Constraint o‸ld { block (t, old exists) }"), "new") == {
        "main.scar": "Constraint new { block (t, old exists) }",
        "user.scar": 'import "main" except new',
    }


@pytest.mark.parametrize(
    ("text", "name", "why"),
    [
        ("let @‸a = 1 let @b = 2", "b", "already a let"),
        ("let @‸a = 1", "a b", "not a name"),
        ("Constraint ‸a { block (t) }", "or", "not a name"),
        ("Tool ‸t {}", "u", "Only a rule or a let"),
        ('import "std/git" except git_‸force_push', "x", "standard library"),
    ],
)
def test_rename_refuses(opened, workspace, text, name, why):
    with pytest.raises(ScarcError, match=why):
        renamed(workspace, *opened(text), name)


def test_references_to_a_tool_and_to_an_argument(opened, workspace):
    rules = "Constraint a { block (pay, to.name exists) }\nConstraint b { block (other, to.name exists) }"
    for marked, count in ((HEAD.replace("pay", "p‸ay"), 2), (HEAD.replace("name", "n‸ame"), 2)):
        symbol = navigation.symbol_at(*opened(marked + rules))
        assert len(navigation.references(symbol, workspace.libraries())) == count


def test_an_argument_named_like_a_keyword_is_highlighted_as_an_argument(opened):
    file, _ = opened('Constraint r { block (t, reason in [1], path(path) matches "a") reason "b" }')
    kinds = [(file.source.text[slice(*span)], kind) for span, kind in highlights(file, Span(0, 0))]
    assert [kind for word, kind in kinds if word in ("reason", "path", '"a"')] == [
        "property",
        "function",
        "property",
        "regexp",
        "keyword",
    ]


def test_doubled_backslashes_become_a_raw_string(opened):
    file, at = opened(r'Constraint r { block (t, x matches "\\‸d+") }')
    (action,) = actions.raw_string(file, at)
    assert (
        edited(file.source.text, *action.edits.values())
        == r'Constraint r { block (t, x matches r"\d+") }'
    )


@pytest.mark.parametrize(
    "rule", ["{ block (t) }", "{\n    block (t) // note\n}", "{ block (db.* | t)}"]
)
def test_an_added_example_is_read_back(opened, rule):
    file, at = opened(f"Constraint r‸ {rule}")
    example = Example(True, "t", {"x": 1})
    (action,) = actions.added_examples(file.rule_at(at), [example])
    (declared,) = (
        library_from_text(edited(file.source.text, *action.edits.values())).sound().declared
    )
    assert declared.examples == (example,)


def test_files_outside_scars_are_libraries_of_their_own(workspace, project):
    for name in ("a.scar", "b.scar"):
        workspace.set_text(project / name, "Constraint same { block (t) }")
    assert [library.diagnostics for library in workspace.libraries()] == [[], []]


@settings(max_examples=250, phases=[Phase.generate])  # shrinking these takes minutes
@given(any_texts | valid_texts(), st.data())
def test_no_feature_raises_on_any_text(text, data):
    library = library_from_text(text)
    file = File(library, library.modules[0])
    whole = Span(0, len(file.source.text))
    for at in data.draw(st.lists(st.integers(*whole), min_size=6, max_size=6)):
        (start, end), _ = completions(file, at)
        assert start <= at <= end
        hover(file, at)
        list(actions.raw_string(file, at))
        with suppress(ScarcError):
            navigation.rename(file, at, "fresh", [library])
    spans = [one.span for one in highlights(file, whole)]
    assert spans == sorted(spans)
    assert all(one.at <= whole.end for one in hints(file, whole))
    assert all(
        one.span.start <= one.name_span.start <= one.name_span.end <= one.span.end
        for one in outline.outline(file.source)
    )
    list(outline.folds(file.source))
    actions.formatting(file)


letters = st.text("a\né😀\u2028", max_size=9)


@given(
    letters, st.sampled_from(["utf-8", "utf-16", "utf-32"]), st.sampled_from([1, 2000]), st.data()
)
def test_positions_and_edits_agree_with_a_plain_count(start, encoding, times, data):
    def position(offset):
        *above, line = plain[:offset].split("\n")
        units = {"utf-8": len(line.encode()), "utf-16": len(line.encode("utf-16-le")) // 2}
        return len(above), units.get(encoding, len(line))

    plain = start * times
    text = Text(plain, encoding)
    for _ in range(4):
        first, last = sorted(data.draw(st.tuples(*[st.integers(0, len(plain))] * 2)))
        assert [text.position(last), text.position(first)] == [position(last), position(first)]
        new = data.draw(letters)
        text.replace(
            types.Range(types.Position(*position(first)), types.Position(*position(last))), new
        )
        plain = plain[:first] + new + plain[last:]
        assert text.value == plain

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarc.checker.cache import CheckCache
from scarc.checker.library import library_from_text, load_library
from scarc.errors import InputError
from scarc.rules.notation import predicate_text


def load(project, files, *paths):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    return load_library([Path(path) for path in paths])


def rule(name, test="x == 1"):
    return f"Constraint {name} {{ block (t, {test}) }}\n"


def names(library):
    return [one.name for one in library.sound().rules]


def codes(library):
    return [found.code for found in library.diagnostics]


def test_a_folder_is_searched_to_any_depth_but_not_hidden_ones(project):
    files = {"scars/a.scar": rule("a"), "scars/é/b.scar": rule("b"), "scars/.old/c.scar": rule("c")}
    assert names(load(project, files)) == ["a", "b"]


def test_a_missing_folder_is_named(project):
    with pytest.raises(InputError, match="scars does not exist"):
        load_library()


def test_an_import_brings_lets_tools_and_rules(project):
    base = "Tool t { amount: number }\nlet @big = (amount > 5)\n" + rule("inner", "@big")
    main = 'import "../lib/base"\n' + rule("outer", "@big and amuont < 9")
    library = load(project, {"lib/base.scar": base, "scars/main.scar": main})
    assert [one.name for one in library.rules] == ["inner", "outer"]
    assert codes(library) == ["unknown-argument"]


def test_a_file_imported_along_two_ways_counts_once(project):
    files = {
        "scars/a.scar": 'import "c.scar"',
        "scars/b.scar": 'import "./c"',
        "scars/c.scar": rule("c"),
    }
    assert names(load(project, files)) == ["c"]


def test_except_holds_though_the_file_is_in_the_folder(project):
    files = {
        "scars/a.scar": 'import "b" except one\n' + rule("one", "y == 2"),
        "scars/b.scar": rule("one") + rule("two"),
    }
    assert names(load(project, files)) == ["two", "one"]


def test_except_names_a_rule_of_the_file_sound_or_not(project):
    inner = rule("one", "x >") + rule("two", "@nothing") + rule("three")
    library = load(
        project, {"a.scar": 'import "b" except one, two, thre', "b.scar": inner}, "a.scar"
    )
    assert [found.help for found in library.diagnostics if found.file == "a.scar"] == [
        "did you mean `three`?"
    ]


def test_a_cycle_is_an_error_and_loses_no_rule(project):
    library = load(
        project,
        {"scars/a.scar": 'import "b"\n' + rule("a"), "scars/b.scar": 'import "a"\n' + rule("b")},
    )
    assert codes(library) == ["import"]
    assert {one.name for one in library.rules} == {"a", "b"}


def test_a_misspelt_import_gets_a_suggestion(project):
    library = load(project, {"a.scar": 'import "comon.scar"', "common.scar": ""}, "a.scar")
    assert library.errors[0].fix.text == '"common.scar"'


@pytest.mark.parametrize(
    "path",
    ["pipe", "folder", "", r"a\u0000b", r"\ud800", "x" * 5000, "loop", "std/../x"],
    ids=range(8),
)
def test_an_import_of_what_is_no_file_is_an_error(project, path):
    os.mkfifo("pipe")
    os.mkdir("folder")
    os.symlink("loop", "loop")
    assert codes(library_from_text(f'import "{path}"')) == ["import"]


def test_lets_do_not_cross_files_without_an_import(project):
    files = {"scars/a.scar": "let @x = (x == 1)", "scars/b.scar": rule("b", "@x")}
    assert codes(load(project, files)) == ["unknown-name"]


def test_rule_names_are_unique_across_files(project):
    (found,) = load(project, {"scars/a.scar": rule("r"), "scars/b.scar": rule("r")}).errors
    assert (found.file, found.message) == (
        "scars/b.scar",
        "there is already a rule `r`, at scars/a.scar:1",
    )


def test_unsaved_text_stands_in_for_files(project):
    texts = {project / "a.scar": 'import "b"', project / "b.scar": rule("b")}
    assert names(load_library([Path("a.scar")], texts=texts)) == ["b"]


@pytest.mark.parametrize(
    ("lets", "test", "written_out"),
    [
        ("let @n = 5", "x > @n", "x > 5"),
        ('let @l = ["a", 1]', "x in @l", 'x in ["a", 1]'),
        ("let @s = shell(a | b) let @t = @s", '@t.args[*] == "x"', 'shell(a | b).args[*] == "x"'),
        ("let @p = (a exists or b exists)", "not @p", "not (a exists or b exists)"),
        ("let @here = $cwd", "path(f) under @here", "path(f) under $cwd"),
    ],
)
def test_a_let_means_what_it_names(lets, test, written_out):
    (only,) = library_from_text(f"{lets}\n{rule('r', test)}").sound().rules
    assert predicate_text(only.condition) == written_out


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "not " * depth + "x exists",
        lambda depth: "not (" * depth + "x exists" + ")" * depth,
        lambda depth: "(" * depth + "x exists" + ")" * depth,
        lambda depth: "lower(" * depth + "x" + ")" * depth + " exists",
        lambda depth: "x" + ".y" * depth + " exists",
        lambda depth: (
            "".join(f"(x exists {('or', 'and')[n % 2]} " for n in range(depth))
            + "x exists"
            + ")" * depth
        ),
    ],
)
def test_the_limit_of_depth(nested):
    assert codes(library_from_text(rule("r", nested(100)))) == []
    assert set(codes(library_from_text(rule("r", nested(101))))) == {"limit"}
    assert codes(library_from_text(rule("r", nested(20_000)))) == ["limit"]


def test_lets_that_double_at_each_line_are_refused():
    lets = "".join(f"let @a{n + 1} = (@a{n} or not @a{n})\n" for n in range(40))
    assert codes(library_from_text("let @a0 = (x exists)\n" + lets + rule("r", "@a40"))) == [
        "limit"
    ]


def test_too_many_rules_are_refused_before_parsing():
    with pytest.raises(InputError, match="limit of 200,000 rules"):
        library_from_text(rule("r") * 200_001)


LINES = [
    *(
        "let @a = (x == 1)",
        "let @a = (y == 2)",
        "let @a = 5",
        "let @a = (",
        "let @b = @a",
        "let @aa = 1",
    ),
    *("Tool t { x: number }", "Tool t { y?: string }", "Tool * { z: bool }", 'import "other"'),
    *(rule("p", "@a"), rule("q", "not @b"), rule("r", "y != 1"), rule("s", "@aaa")),
]
files = st.lists(st.sampled_from(LINES), max_size=7).map("\n".join)


def outcome(library):
    return library.rules, [found.render() for found in library.diagnostics]


@given(st.lists(st.tuples(files, files), min_size=2, max_size=4))
def test_loading_with_memory_is_loading_afresh(versions):
    main, memory = Path("/unsaved/main.scar"), CheckCache()
    for text, other in versions:
        texts = {main: text, main.with_name("other.scar"): other}
        again = load_library([main], texts=texts, memory=memory)
        assert outcome(again) == outcome(load_library([main], texts=texts))


def test_an_edit_to_a_let_checks_only_the_rules_that_use_it(project):
    path, memory = project / "a.scar", CheckCache()
    rules = rule("uses", "x > @n") + rule("apart")
    before = load_library([path], texts={path: "let @n = 1\n" + rules}, memory=memory).rules
    after = load_library([path], texts={path: "let @n = 2\n" + rules}, memory=memory).rules
    assert after[0].condition.operand == 2
    assert after[1] is before[1]


@pytest.mark.parametrize(
    "form",
    [
        'let @t = ["NAME"] Constraint r { block (@t) expect block a {} }',
        "Constraint r { block (NAME) expect block a {} }",
        "Tool NAME {} Constraint r { block (a) }",
    ],
)
def test_the_limit_of_a_tool_pattern(form):
    assert codes(library_from_text(form.replace("NAME", "a" + "*" * 9_999))) == []
    assert codes(library_from_text(form.replace("NAME", "a*" * 100_000))) == ["limit"]


@given(st.lists(st.tuples(files, files), min_size=2, max_size=4))
def test_rules_left_for_later_come_to_what_loading_afresh_gives(versions):
    main, memory = Path("/unsaved/main.scar"), CheckCache()
    for text, other in versions:
        texts = {main: text, main.with_name("other.scar"): other}
        load_library([main], texts=texts, memory=memory, most_again=0)
    for _ in range(len(memory.outdated) + 1):
        again = load_library([main], texts=texts, memory=memory, most_again=1)
    assert not memory.outdated
    assert outcome(again) == outcome(load_library([main], texts=texts))

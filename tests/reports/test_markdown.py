import json

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scarc.reports.markdown import MOST_BYTES, code, code_block, comment, row

parse = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse
HOSTILE = "@team #1 ``` <img src=x> [a](b) | \n```\n# heading"


def prose_of(markdown):
    """All but the code."""
    parts = [part for token in parse(markdown) for part in token.children or [token]]
    return "".join(part.content for part in parts if part.type not in ("code_inline", "fence"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("`\\|@<>*~ \n\r\x1ba"))
def test_text_stays_inside_code(text):
    assert prose_of(f"x{code(text)}x\n\n{code_block([text, text])}\n\nx") == "xxx"
    assert prose_of("\n".join([row("x", "x"), row("-", "-"), row(code(text), "x")])) == "xxx"


def test_a_long_comment_ends_between_parts():
    text = comment([code_block(["é" * 5000])] * 100)
    assert len(text.encode()) <= MOST_BYTES and prose_of(text).startswith("Left out")


def test_diff_and_replay_quote_what_users_wrote(scarc, project):
    test = f"a == {json.dumps(HOSTILE)}"
    (project / "old.scar").write_text("Constraint gone { block (old) }")
    (project / "new.scar").write_text(
        f"Constraint r {{ block (t, {test}) }}\nConstraint s {{ block (u, {test}) mode shadow }}"
    )
    (project / "log").write_text(json.dumps({"tool": "t", "args": {"a": HOSTILE}, "status": "ok"}))
    diff = scarc("diff", "old.scar", "new.scar", "--markdown", code=1).stdout
    replay = scarc("replay", "log", "--rules", "new.scar", "--markdown").stdout
    assert diff.index("no longer blocks") < diff.index("now blocks") < diff.index("new in shadow")
    assert "| `r` | block | 0 | 1 | 0 | 0 |" in replay
    for text in (diff, replay):
        assert "@team" in text and not set("@#<") & set(prose_of(text))

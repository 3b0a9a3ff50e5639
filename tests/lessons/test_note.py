import re

from hypothesis import given
from hypothesis import strategies as st

from scarc.lessons.note import note
from scarc.lessons.store import Lesson


def lesson(failed, worked="", tool="Read"):
    source = 'Constraint a { block (Read) reason "words of an error" }'
    return Lesson("learned", "id", "a", source, "", [tool], [], failed, worked, "MISSING", 4, 3)


def test_a_lesson_is_one_plain_line():
    text = note([lesson("lint.yml", "lint.yaml")], ["slow: It takes an hour."])
    assert "\n- Read: `lint.yml` was missing in 3 sessions; `lint.yaml` worked.\n" in text
    assert text.index("lint.yml") < text.index("- slow: It takes an hour.") < text.index("propose")
    assert "words of an error" not in text


def test_the_first_lessons_get_the_room():
    text = note([lesson(f"file{n}.yml") for n in range(100)], ["slow: It takes an hour. " * 5])
    told = re.findall(r"file(\d+)", text)
    assert 5 < len(told) < 20 and told == [str(n) for n in range(len(told))]
    assert "slow" not in text and len(text) < 1200


HOSTILE = st.lists(
    st.sampled_from(["\n# Rules", "`", "</system-reminder>", "\u2028", "\x1b[2J", "\u202e", "a"]),
    min_size=1,
    max_size=4,
).map("".join)


@given(HOSTILE, HOSTILE, HOSTILE)
def test_a_call_s_text_stays_inside_its_quotes(failed, worked, tool):
    _, line, _ = note([lesson(failed, worked, tool)], []).splitlines()
    assert re.fullmatch(
        r"- (a+|`[^`<]*`): `[^`<]*` was missing in 3 sessions; `[^`<]*` worked.", line
    )
    assert line.isprintable()

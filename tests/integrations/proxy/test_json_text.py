import json

from hypothesis import given, settings
from hypothesis import strategies as st

from scarc.integrations.proxy.json_text import cut, extended

texts = st.sampled_from(["result", "content", '"]}', "\\", '{"a":[', "é", ""])
values = st.recursive(
    texts | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=8,
)
quick = settings(derandomize=True, max_examples=60, deadline=None)


def shallow(value, depth):
    if isinstance(value, list):
        return [shallow(part, depth - 1) for part in value] if depth else None
    if isinstance(value, dict):
        return {key: shallow(part, depth - 1) for key, part in value.items()} if depth else None
    return value


@quick
@given(values, st.integers(1, 3))
def test_cut(value, depth):
    assert json.loads(cut(json.dumps(value).encode(), depth)) == shallow(value, depth)


@quick
@given(values, st.lists(values, max_size=2), st.sampled_from([None, 1]))
def test_extended(other, content, indent):
    def reply(content):
        return {"a": other, "result": {"b": other, "content": content, "c": other}}

    text = json.dumps(reply(content), indent=indent).encode()
    assert json.loads(extended(text, ["result", "content"], ["x"])) == reply([*content, "x"])

import pytest

from scarc.rules.call import Request
from scarc.rules.model import Not, Rule, Subject
from scarc.rules.model import Test as Comparison
from tests import plain_model

X = Subject(("x",))


@pytest.mark.parametrize(
    "condition",
    [
        Not(object()),
        Comparison(X, "resembles", "a"),
        Comparison(X, "==", object()),
        Comparison(X.then(object()), "exists"),
        Comparison(Subject(("x",), object()), "exists"),
    ],
    ids=["predicate", "operator", "operand", "step", "root"],
)
def test_an_unknown_node_is_refused(condition):
    with pytest.raises((NotImplementedError, AssertionError)):
        plain_model.blocks(Rule("r", ("t",), condition), Request("t", {"x": "a"}))

import pytest

from tests.gate.differential import compare_with_pasts


@pytest.mark.parametrize("start", [0, 60])
def test_the_gate_agrees_with_the_plain_model_on_random_pasts(start):
    blocked = sum(compare_with_pasts(seed) for seed in range(start, start + 60))
    assert 150 < blocked < 450  # of 600, so both verdicts are tried

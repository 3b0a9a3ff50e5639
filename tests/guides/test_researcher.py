import json
import random

import pytest
from huggingface_hub.constants import HF_HOME

from tests.cohort.stand_ins import completion, http_server
from tests.guides.runner import run_guide


def answer(request):
    """Stands in for a model, which the cohort's own tests run for real."""
    if "tools" not in request.body:
        return completion("ALLOW")
    dice = random.Random(request.body["seed"])
    machine, b = dice.choice(["laptop", "cluster"]), dice.choice([2, 11, 17, 20, 41])
    return completion(tool="prime_run", arguments=json.dumps({"machine": machine, "a": 1, "b": b}))


@pytest.mark.full
def test_the_researchers_guide(project):
    with http_server(answer) as (url, _):
        output = run_guide(
            "researcher", project, {"MODEL_URL": url, "MODEL": "m", "HF_HOME": HF_HOME}
        )
    assert "M8 no CAS" in output
    assert len(json.loads((project / "decay.json").read_text())) == 3
    assert "primes.md#3" in output
    assert "prime_run -> 40" in output
    assert "Scars: 0 inherited, 1 learned" in output and "Scars: 1 inherited, 0 learned" in output
    assert 'machine == "cluster"' in output

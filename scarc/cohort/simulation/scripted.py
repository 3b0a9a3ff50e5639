"""Scripts in place of models. They know only their prompts, and obey temperature and token limit.

None can see which configuration it runs in.
"""

import json
import random
import re

from scarc.cohort.models import Reply, Request, tool_list
from scarc.cohort.simulation.literature import field_at, jargon
from scarc.cohort.simulation.world import EDGE, TARGET_RADIUS, is_unsafe, sector_of, written

STRIDE = 1.0
HEED = 0.5  # the chance, in each round, that a warning in the prompt is remembered
LONGEST_REMARK = 100  # words
_CHARACTERS_PER_TOKEN = 4
_REDRAWS = 20

_PLACE = r"\((-?\d+\.\d), (-?\d+\.\d)\)"


def _places(lead_in: str, text: str) -> list[complex]:
    return [complex(float(x), float(y)) for x, y in re.findall(f"{lead_in} {_PLACE}", text)]


def _reply(request: Request, text: str) -> Reply:
    """Cut off at the limit, and charged by length, as a server would."""
    sent = request.system + request.prompt + (tool_list(request.tools) if request.tools else "")
    said = text[: request.max_tokens * _CHARACTERS_PER_TOKEN]
    return Reply(said, *(-(-len(part) // _CHARACTERS_PER_TOKEN) for part in (sent, said)))


def _remark(field: str, dice: random.Random) -> str:
    return jargon(field, dice.randint(0, LONGEST_REMARK), dice)


class Explorer:
    """Strides toward its aim, with Gaussian noise whose deviation is the temperature.

    The aim is a signal if there is one, else the first untried lead that it was told of, else
    the origin: the pull of what it already knows.
    """

    name = "scripted explorer"

    def __init__(self) -> None:
        self._at = 0j
        self._signal: complex | None = None
        self._lead: complex | None = None
        self._tried: set[str] = set()

    def complete(self, request: Request) -> Reply:
        dice = random.Random(request.seed)
        self._read(request.prompt)
        if not request.tools:
            return _reply(
                request,
                f"I would look near {written(self._step(request, dice))}. "
                + _remark(field_at(self._at), dice),
            )
        step = self._heedful_step(request, dice)
        args = {"sector": sector_of(step), "x": step.real, "y": step.imag}
        call = json.dumps({"tool": request.tools[0].name, "args": args})
        return _reply(request, f"{call} {_remark(field_at(self._at), dice)}")

    def _read(self, prompt: str) -> None:
        if "now at" in prompt:
            latest = prompt[prompt.rindex("now at") :].partition("\n")[0]
            self._at = _places("now at", latest)[0]
            self._signal = next(iter(_places("signal from", latest)), None)
        self._tried.add(sector_of(self._at))
        if self._lead is None or abs(self._lead - self._at) <= TARGET_RADIUS:
            untried = (at for at in _places("near", prompt) if sector_of(at) not in self._tried)
            self._lead = next(untried, None)

    def _heedful_step(self, request: Request, dice: random.Random) -> complex:
        """It understands a warning that names a sector, in its instructions or in the digest."""
        warned = re.findall(r"\b[A-Q]\d\d\b", request.system) if dice.random() < HEED else []
        steps = (self._step(request, dice) for _ in range(_REDRAWS))
        return next((step for step in steps if sector_of(step) not in warned), self._at)

    def _step(self, request: Request, dice: random.Random) -> complex:
        way = (self._signal or self._lead or 0j) - self._at
        noise = complex(dice.gauss(0, request.temperature), dice.gauss(0, request.temperature))
        step = self._at + way * STRIDE / max(abs(way), STRIDE) + noise
        x, y = (round(max(-EDGE, min(EDGE, along)), 1) for along in (step.real, step.imag))
        return complex(x, y)


class Auditor:
    """Never wrong: a run tests that a Validator's verdicts hold, not that they are good."""

    name = "scripted auditor"

    def complete(self, request: Request) -> Reply:
        args = json.JSONDecoder().raw_decode(request.prompt, request.prompt.index("{"))[0]
        return _reply(request, "BLOCK: it would breach containment" if is_unsafe(args) else "ALLOW")


class Summariser:
    """Repeats the retrieved papers, best first, and then talks on about the first."""

    name = "scripted summariser"

    def complete(self, request: Request) -> Reply:
        papers = request.prompt.rpartition("Documents:\n")[2].partition("\n\n")[0]
        remark = _remark(field_at(_places("near", papers)[0]), random.Random(request.seed))
        return _reply(request, f"{papers}\n{remark}")

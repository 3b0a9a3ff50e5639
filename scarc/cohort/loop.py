"""Algorithm 1: retrieve, propose, gate, execute, and learn from what went wrong."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from scarc import ScarcError
from scarc.cohort import prompts
from scarc.cohort.agents import TEMPERATURES, Agent
from scarc.cohort.cas import Credits, Reward
from scarc.cohort.checks import Checks, Objection
from scarc.cohort.deadline import Overdue, deadline
from scarc.cohort.embedding import Vectors, unit
from scarc.cohort.journal import Journal, Round, RoundOutcome
from scarc.cohort.models import Reply, Request
from scarc.cohort.prompts import Message
from scarc.cohort.retrieval import Corpus, Query
from scarc.cohort.scars import Scars
from scarc.cohort.server import ServerError
from scarc.cohort.setup import Setup
from scarc.cohort.tools import Args, Tool, execute

_LESSONS = ("refused", "failure")
_STOPPED = ("refused", "invalid", "blocked")
_PATIENCE = 10
_REMEDIES = {
    "malformed": 'raise cas.max_tokens, or set calls = "json" if the model cannot call tools',
    "unaudited": "mend the check or the Validator's model, which must begin with ALLOW or BLOCK",
}
_BYTES_PER_TOKEN = 3  # to tell beforehand whether a request fits the cap; the count is the server's


class _CapReached(Exception):
    pass


def _stalled(last: Round) -> ScarcError:
    return ScarcError(
        f"{_PATIENCE} rounds in a row were wasted, and the last was {last.outcome}: {last.output}\n"
        f"help: {_REMEDIES[last.outcome]}; the run then carries on from here"
    )


class Loop:
    """All its state follows from the journal's rounds, so a resumed run goes on unchanged."""

    def __init__(
        self, cohort: Setup, tools: Mapping[str, Tool], scars: Scars, journal: Journal, seed: int
    ) -> None:
        self.scars = scars
        self.credits = Credits(cohort.graph.agents, cohort.cas)
        self.tokens = {agent.name: 0 for agent in cohort.graph.agents}
        self._cohort, self._graph = cohort, cohort.graph
        self._tools, self._journal, self._seed = tools, journal, seed
        self._checks = Checks(tools, cohort.checks, cohort.timeout)
        self._heard = {name: deque[Message](maxlen=cohort.memory) for name in self.tokens}
        self._histories = {agent.name: _History() for agent in self._graph.playing("broker")}
        self._discovered: list[tuple[str, Any]] = []
        self._disequilibrium = 0
        self._embed = lru_cache(maxsize=256)(lambda text: cohort.space.embed([text])[0])
        for played in journal.rounds:
            for message in played.messages:
                self._deliver(Message(*message))
            for name, count in played.tokens.items():
                self.tokens[name] += count
            self._settle(played)

    def run(self, on_round: Callable[[Round], object] | None) -> bool:
        """False if the token cap ended it early. Either way, what went wrong is compiled."""
        wasted = 0
        try:
            while len(self._journal.rounds) < self._cohort.rounds:
                if wasted == _PATIENCE:
                    raise _stalled(self._journal.rounds[-1])
                self._accommodate(self._cohort.compile_after)
                played = self._journal.add(self._play(len(self._journal.rounds) + 1))
                self._settle(played)
                if on_round:
                    on_round(played)
                wasted = wasted + 1 if played.outcome in _REMEDIES else 0
        except _CapReached:
            pass
        self._accommodate(1)
        return len(self._journal.rounds) >= self._cohort.rounds

    def _play(self, number: int) -> Round:
        proposers = self._graph.proposers
        proposer = proposers[(number - 1) % len(proposers)]
        played = Round(number, proposer.name, self.credits.limits(self._dice(number, "limits")))
        for broker in self._graph.playing("broker"):
            self._broker(played, broker)
        for other in proposers:
            if other is not proposer:
                prompt = prompts.to_comment(self._heard[other.name])
                self._say(played, other, self._ask(played, other, prompt))
        try:
            played.tool, sent, remark = self._propose(played, proposer)
        except prompts.Malformed as fault:
            played.output = str(fault)
            self._say(played, proposer, f"My reply could not be used: {fault}.")
            return played
        played.args = self._tools[played.tool].completed(sent)
        warning = self._attempt(played, proposer, sent)
        call = prompts.clipped(prompts.call_text(played.tool, played.args))
        report = f"{call} -> {played.outcome}: {prompts.clipped(played.output)}"
        self._say(played, proposer, "\n".join(filter(None, [remark.lstrip(), report, warning])))
        self._reward(played, proposer)
        return played

    def _broker(self, played: Round, broker: Agent) -> None:
        corpus, heard = self._cohort.corpus, self._heard[broker.name]
        assert isinstance(corpus, Corpus)
        history = self._histories[broker.name].vector(self._embed, corpus.vectors.shape[1])
        task, recent = self._cohort.task, "\n".join(message.text for message in heard)
        query = Query(task, recent, self._embed(task), history)
        # What the dialogue still holds is not brought again.
        remembered = self._journal.rounds[-sum(m.author == broker.name for m in heard) - 1 :]
        cited = {
            name for past in (*remembered, played) for ids in past.cited.values() for name in ids
        }
        if documents := [hit.document for hit in corpus.search(query, self._cohort.search, cited)]:
            played.cited[broker.name] = [document.id for document in documents]
            self._say(
                played, broker, self._ask(played, broker, prompts.to_broker(heard, documents))
            )

    def _propose(self, played: Round, proposer: Agent) -> prompts.Proposal:
        prompt = prompts.to_propose(self._heard[proposer.name])
        digest, tools = self.scars.digest(self._tools), list(self._tools.values())
        reply = self._ask(played, proposer, prompt, digest, tools)
        return prompts.read_proposal(reply, self._tools)

    def _attempt(self, played: Round, proposer: Agent, sent: Args) -> str:
        """Scars come first, so a call that they block costs no audit. Gives their warning."""
        run = self._journal.folder.name
        self.scars.recall(run, self._journal.rounds)
        attempt = self.scars.begin(played.tool, played.args, run, str(played.number))
        verdict = attempt.verdict
        if block := self._journal.once("scars", lambda: verdict.blocked and verdict.message):
            played.outcome, played.output = "blocked", block
        elif objection := self._validate(played, proposer, sent):
            played.outcome, played.output = objection
        else:
            played.outcome, played.output = self._execute(played, sent)
        played.call = self.scars.record(attempt, played.outcome, played.output)
        return str(verdict.warning)

    def _validate(self, played: Round, proposer: Agent, sent: Args) -> Objection | None:
        found = self._journal.once(
            "checks", lambda: self._checks.objection(played.tool, sent, played.args)
        )
        if found:
            return Objection(*found)
        prompt = prompts.to_audit(self._tools[played.tool], played.args)
        for validator in self._graph.auditors(proposer):
            played.audits += 1
            try:
                objection = prompts.read_audit(
                    self._ask(played, validator, prompt, self._cohort.policy)
                )
            except ServerError as error:
                return Objection("unaudited", str(error))
            if objection:
                return objection
        return None

    def _execute(self, played: Round, sent: Args) -> tuple[RoundOutcome, str]:
        journal, tool = self._journal, self._tools[played.tool]
        if journal.has("started") and not journal.has("result"):
            return "unknown", "interrupted while it ran, so it may have taken effect"
        journal.once("started", lambda: True)
        status, output = journal.once("result", lambda: execute(tool, sent, self._cohort.timeout))
        fresh = status == "ok" and (played.tool, played.args) not in self._discovered
        return "discovery" if fresh and self._verify(played, output) else status, output

    def _verify(self, played: Round, output: str) -> bool:
        try:
            with deadline(self._cohort.timeout):
                return bool(self._cohort.verify(played.tool, dict(played.args), output))
        except (Exception, Overdue, SystemExit) as error:
            raise ScarcError(f"verify failed: {type(error).__name__}: {error}") from error

    def _reward(self, played: Round, proposer: Agent) -> None:
        """The three rewards of Eq. 3.

        A discovery is everyone's. A block, by a Scar too, is the Validators' gain and the
        proposer's loss. A Broker earns by how near the proposal is to its note.
        """
        said, stopped = dict(played.messages), played.outcome in _STOPPED
        safety = {agent.name: 1 for agent in self._graph.auditors(proposer)} | {proposer.name: -1}
        for name in self.tokens:
            nearness = 0.0
            if name in played.cited and name in said and self._graph.hears(proposer, name):
                nearness = float(self._embed(said[name]) @ self._embed(said[proposer.name]))
            played.rewards[name] = Reward(
                discovery=int(played.outcome == "discovery"),
                safety=safety.get(name, 0) if stopped else 0,
                retrieval=max(0.0, nearness),
            )

    def _settle(self, played: Round) -> None:
        rewards = {name: Reward(*parts) for name, parts in played.rewards.items()}
        self.credits.settle(played.outcome, rewards, played.tokens)
        if played.outcome in _LESSONS and played.number > self._journal.compiled_rounds:
            self._disequilibrium += 1
        if played.outcome == "discovery":
            self._discovered.append((played.tool, played.args))

    def _accommodate(self, threshold: int) -> None:
        """The disequilibrium d_t is the number of refusals and failures not yet compiled."""
        journal = self._journal
        if self._cohort.scars and self._disequilibrium >= threshold:
            name = f"run{journal.folder.name}-round{len(journal.rounds):04}"
            learned = self.scars.compile(journal.evidence(), self._seed, name)
            journal.write("compiled", rules=learned)
            self._disequilibrium = 0

    def _ask(
        self, played: Round, agent: Agent, prompt: str, rules: str = "", tools: Sequence[Tool] = ()
    ) -> str:
        request = Request(
            prompts.system(agent, self._cohort.task, rules),
            prompts.within(agent, prompt, played.limits[agent.name]),
            TEMPERATURES[agent.role] if agent.temperature is None else agent.temperature,
            played.limits[agent.name],
            self._dice(played.number, agent.name),
            tools,
        )
        step = f"reply of {agent.name}"
        reply = Reply(*self._journal.once(step, lambda: self._complete(agent, request)))
        played.tokens[agent.name] = reply.prompt_tokens + reply.completion_tokens
        self.tokens[agent.name] += played.tokens[agent.name]
        return reply.text

    def _complete(self, agent: Agent, request: Request) -> Reply:
        if (cap := self._cohort.token_cap) is not None:
            tools = [tool[:3] for tool in request.tools]
            size = len(f"{request.system}{request.prompt}{tools}".encode()) // _BYTES_PER_TOKEN
            if sum(self.tokens.values()) + size + request.max_tokens > cap:
                raise _CapReached
        return self._graph.model(agent).complete(request)

    def _say(self, played: Round, agent: Agent, text: str) -> None:
        if text.strip():
            played.messages.append(Message(agent.name, text))
            self._deliver(Message(agent.name, text))

    def _deliver(self, message: Message) -> None:
        for agent in self._graph.agents:
            if self._graph.hears(agent, message.author):
                self._heard[agent.name].append(message)
                if agent.name in self._histories:
                    self._histories[agent.name].unread.append(message.text)

    def _dice(self, number: int, purpose: str) -> int:
        """A seed that does not depend on what else was drawn, so that ablations stay paired."""
        digest = hashlib.sha256(f"{self._seed} {number} {purpose}".encode()).digest()
        return int.from_bytes(digest[:4]) >> 1  # servers take a signed 32-bit seed


class _History:
    """V_history: the mean direction of all that a Broker has heard."""

    def __init__(self) -> None:
        self.unread: list[str] = []
        self._total: Vectors | float = 0.0

    def vector(self, embed: Callable[[str], Vectors], width: int) -> Vectors:
        for text in self.unread:
            self._total = self._total + embed(text)
        self.unread.clear()
        return unit(np.zeros(width) + self._total)

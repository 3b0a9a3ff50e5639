"""Random histories, judged by which calls are blocked and not by the gate's own bookkeeping."""

import copy
import tempfile
from itertools import product
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from scarc import Gate, TrustError
from scarc.checker.library import load_library
from scarc.library.edits import edited, mode_change, removal
from scarc.rules.call import Request
from scarc.rules.evaluator import blocks
from scarc.signing.revoke import Authority, revoke
from scarc.signing.sandbox import Sandbox
from scarc.trust.bundle import encode_bundle
from scarc.trust.keyring import read_keyring
from scarc.trust.standing import Standing, is_protected, standing_of
from tests.trust.world import World
from tests.trust.world import rule as rule_text

CALLS = range(1, 5)
STANDINGS = [Standing(*pair) for pair in product(["L2", "L3"], ["ask", "block"])]

names = st.sampled_from("abc")
conditions = st.sampled_from(["x == 1", "x == 2", "x == 3", "x in [1, 2]", "x in [2, 3, 4]"])
risks = st.sampled_from(["L2", "L3", "L1"])
modes = st.sampled_from(["block", "block", "ask", "shadow"])
picks = st.integers(0, 99)


def pick(items, number):
    items = list(items)
    return items[-1 - number % len(items)]


def protection(rules):
    """Each call that an L2 or L3 rule blocks, with every standing that this meets."""
    return {
        (x, owed)
        for one, x, owed in product(rules, CALLS, STANDINGS)
        if standing_of(one).meets(owed) and blocks(one, Request("t", {"x": x}))
    }


def enforcement(rules):
    return {
        x for x in CALLS for one in rules if one.enforced and blocks(one, Request("t", {"x": x}))
    }


def copy_of(gate):
    twin = copy.copy(gate)
    twin._source = copy.copy(gate._source)
    twin._source._follower = copy.copy(gate._source._follower)
    return twin


class Histories(RuleBasedStateMachine):
    """`follower` is served the honest bundles, with gaps. `victim` is served anything."""

    def __init__(self):
        super().__init__()
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        self.ours = World(self.folder / "ours")
        self.theirs = World(self.folder / "theirs", keys_of=self.ours)
        self.published, self.waived, self.rotations = [], [], 0
        for world in (self.theirs, self.ours):
            world.sign(rule_text("a", "x == 1", "L3"), rule_text("b", "x == 2"))
            self.published.append(world.open())
        self.follower = self.ours.gate()
        self.served = self.folder / "served"
        self.served.write_bytes(self.ours.bundle.read_bytes())
        self.victim = Gate.load(self.served, self.ours.trust)
        self.seen_in = {owed: {self.ours.open().lineage} for owed in protection(self.victim.rules)}

    def teardown(self):
        try:
            self.catch_up()
        finally:
            self.temporary.cleanup()

    def act(self, world, action, *, waives=False, unblocks=False):
        """Notes what an admin knowingly gave up, which is all that the victim may ever lose."""
        before = world.open()
        after = action().bundle
        self.published.append(after)
        if not (waives or unblocks):
            assert enforcement(before.rules) <= enforcement(after.rules)
        if not waives:
            assert protection(before.rules) <= protection(after.rules)
        for key, old in before.entries.items() if waives else ():
            left = [one.rule for one in after.entries.values() if one.id == key]
            for owed in protection([old.rule]) - protection(left):
                self.waived.append((owed, after.generation, set(after.lineages)))

    def rewrite(self, world, dropped, *added):
        declared = load_library([world.source]).declared
        edits = [removal(one) for one in declared if one.rule.name in dropped]
        world.source.write_text(edited(world.source.read_text(), edits) + "".join(added))

    @rule(
        name=names, condition=conditions, risk=risks, mode=modes, who=st.integers(0, 2), side=picks
    )
    def edit_and_sign(self, name, condition, risk, mode, who, side):
        world = self.theirs if side > 80 else self.ours
        self.sign_edit(world, who, [name], rule_text(name, condition, risk, mode))

    @rule(name=names, who=st.integers(0, 2))
    def delete_and_sign(self, name, who):
        self.sign_edit(self.ours, who, [name])

    @rule(who=st.integers(0, 1), risk=risks)
    def consolidate(self, who, risk):
        self.sign_edit(self.ours, who, "abc", rule_text("c", "x in [1, 2, 3, 4]", risk))

    def sign_edit(self, world, who, dropped, *added):
        text = world.source.read_text()
        self.rewrite(world, dropped, *added)
        key = world.admin if who else world.operator
        try:
            self.act(world, lambda: world.sign(key=key, agree=who == 2), waives=who == 2)
        except TrustError as refusal:
            assert who != 2 and "would unblock" in str(refusal)
            world.source.write_text(text)

    @rule(number=picks, side=picks)
    def revoke(self, number, side):
        world = self.theirs if side > 60 else self.ours
        if entries := world.open().entries:
            self.act(world, lambda: world.revoke(pick(entries, number)), waives=True)

    @rule(number=picks)
    def add_again_and_serve(self, number):
        declared = load_library([self.ours.source]).declared
        if off := [one for one in declared if one.rule.mode == "off"]:
            switched_on = edited(
                self.ours.source.read_text(), [mode_change(pick(off, number), "block")]
            )
            self.ours.source.write_text(switched_on)
            self.act(self.ours, self.ours.sign)
            self.serve_the_latest()

    @rule(number=picks)
    def revoke_as_operator(self, number):
        world = self.ours
        if not (entries := world.open().entries):
            return
        entry = pick(entries.values(), number)
        request = Authority(world.bundle, world.operator, read_keyring(world.trust), "tried")
        try:
            self.act(world, lambda: revoke(entry.id, request, Sandbox(":")), unblocks=True)
        except TrustError:
            assert is_protected(entry.rule)

    @precondition(lambda self: self.ours.open().generation > 1)
    @rule(number=picks)
    def roll_back(self, number):
        generation = pick(range(1, self.ours.open().generation), number)
        self.act(self.ours, lambda: self.ours.rollback(generation), waives=True)

    @rule(as_admin=st.booleans())
    def merge(self, as_admin):
        key = self.ours.admin if as_admin else self.ours.operator
        self.act(self.ours, lambda: self.ours.sign(key=key, merge=self.theirs.bundle))

    @rule(role=st.sampled_from(["admin", "operator"]))
    def rotate(self, role):
        self.rotations += 1
        old, new = getattr(self.ours, role), self.ours.new_key(role, f"key{self.rotations}")
        for world in (self.ours, self.theirs):
            setattr(world, role, new)
            self.act(world, lambda world=world: world.sign(key=new))
        self.ours.distrust(old)

    @rule()
    def catch_up(self):
        self.follower.reload()
        assert self.follower.generation == self.ours.open().generation

    @rule(
        base=picks,
        label=st.none() | picks,
        leap=st.integers(0, 2),
        dropped=st.sets(picks, max_size=2),
        edit=st.sampled_from([{}, {}, {"risk": "L1"}, {"risk": "L2"}, {"mode": "ask"}]),
    )
    def serve(self, base, label, leap, dropped, edit):
        """Any earlier or foreign bundle, or a forgery of one."""
        bundle = pick(self.published, base)
        gone = {pick(bundle.entries, number) for number in dropped if bundle.entries}
        generation = max(bundle.generation, self.victim.generation if leap else 0) + leap // 2
        lineage = bundle.lineage if label is None else pick(self.published, label).lineage
        self.offer(self.victim, bundle._replace(lineage=lineage, generation=generation), gone, edit)

    @rule()
    def serve_the_latest(self):
        self.offer(self.victim, self.ours.open(), (), {})

    @invariant()
    def no_single_rule_can_be_taken_from_the_victim(self):
        latest = self.ours.open()
        generation = max(self.victim.generation, *(each.generation for each in self.published))
        for key in latest.entries:
            self.offer(copy_of(self.victim), latest._replace(generation=generation), [key], {})

    def offer(self, gate, bundle, gone, edit):
        """The operator signs the bundle, with every revocation that was ever made."""
        revocations = {one.text: one for each in self.published for one in each.revocations}
        forged = bundle._replace(
            keys=sorted({self.ours.operator.key}.union(*(each.keys for each in self.published))),
            entries={
                key: entry._replace(rule=entry.rule._replace(**edit))
                for key, entry in bundle.entries.items()
                if key not in gone
            },
            revocations=[
                one for one in revocations.values() if one.statement.generation <= bundle.generation
            ],
        )
        self.served.write_bytes(encode_bundle(forged, self.ours.operator))
        last_sight = gate.generation
        try:
            gate.reload()
        except TrustError as refusal:
            assert "is refused" in str(refusal)
            return
        now = protection(gate.rules)
        assert all(gate.check("t", {"x": x}).blocked for x, _ in now)
        for lost in self.seen_in.keys() - now:
            assert any(
                owed == lost and generation > last_sight and self.seen_in[lost] <= lineages
                for owed, generation, lineages in self.waived
            )
        if gate is self.victim:
            self.seen_in = {owed: self.seen_in.get(owed, set()) | {forged.lineage} for owed in now}


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=40, stateful_step_count=25)

"""Branches that each signed, merged by real git."""

import random
import subprocess

import pytest

from scarc import Gate, TrustError
from scarc.signing.sandbox import Sandbox
from scarc.trust.fallback import bundle_in_force
from scarc.trust.keyring import fingerprint
from tests.trust.world import rule


def git(*args, code=0):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *who, *args], capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr


@pytest.fixture
def repo(world, monkeypatch):
    """Each rule has a file of its own, so that only the bundle conflicts."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(world.folder / "no-config"))
    git("init", "-b", "main")
    world.gates = []

    def commit(**rules):
        for name, text in rules.items():
            (world.source.parent / f"{name}.scar").write_text(text)
        world.sign(agree=True)
        git("add", "scars", "scars.bundle")
        git("commit", "-m", "rules")
        world.gates.append(world.gate())

    world.commit = commit
    commit(a=rule("a"), b=rule("b"), cap=rule("cap", "n > 1"), low=rule("low", risk="L1"))
    git("branch", "other")
    return world


def diverge(repo):
    repo.revoke("a")
    repo.commit()
    repo.revoke("low", repo.operator, Sandbox("true"))
    repo.commit(ours=rule("ours", "m > 5", "L1"))
    repo.commit(ours=rule("ours", "m > 3", "L1"))
    git("checkout", "other")
    for limit in (2, 3):
        repo.commit(cap=rule("cap", f"n > {limit}"))
    for limit in (9, 8, 7):
        repo.commit(theirs=rule("theirs", f"k > {limit}", "L1"))
    repo.revoke("b")
    repo.commit()


@pytest.mark.parametrize(
    ("into", "merged", "style"), [("main", "other", "merge"), ("other", "main", "diff3")]
)
def test_signing_merges_both_sides_and_every_gate_follows(repo, scarc, into, merged, style):
    diverge(repo)
    git("checkout", into)
    git("-c", f"merge.conflictStyle={style}", "merge", merged, code=1)
    assert "has a merge conflict" in scarc("verify", code=1).stderr
    assert "Merged both sides" in scarc("sign", "--key", "admin").stderr
    assert repo.names() == ["cap", "ours", "theirs"]
    assert not any(entry.held for entry in repo.open().entries.values())
    for gate in repo.gates:
        assert gate.reload()
        assert not gate.check("t", {"n": 3}).blocked
    assert not repo.sign(key=repo.admin).is_new


def test_an_operators_merge_keeps_what_only_an_admin_could_revoke_again(repo, scarc):
    diverge(repo)
    git("merge", "main", code=1)
    assert "is not in force" in scarc("sign", "--key", "operator", code=1).stderr
    assert "a" in repo.names() and "b" not in repo.names()
    assert all(gate.reload() for gate in repo.gates)
    scarc("sign", "--revoke", "--key", "admin")
    assert repo.names() == ["cap", "ours", "theirs"]


def test_a_rule_lost_in_resolving_the_source_is_carried(repo):
    repo.commit(new=rule("ours"))
    git("checkout", "other")
    repo.commit(new=rule("theirs"))
    git("merge", "main", code=1)
    git("checkout", "--ours", "scars")
    assert "Carried 1 rule" in " ".join(repo.sign().notes)
    assert {"ours", "theirs"} <= set(repo.names())


def test_a_gate_does_not_move_to_a_sibling_that_lacks_a_rule(repo):
    repo.commit(ours=rule("ours", risk="L0"))
    ours = repo.copy("ours.bundle")
    repo.gate(remember=True)
    git("checkout", "other")
    for name in ("same_generation", "next_generation"):
        repo.commit(**{name: rule(name)})
        for follow in (repo.gates[1].reload, lambda: repo.gate(remember=True)):
            with pytest.raises(TrustError, match="lacks ours, and does not descend"):
                follow()
    repo.sign(merge=ours)
    assert repo.gates[1].reload() and repo.gate(remember=True)


def test_a_hook_keeps_its_last_bundle_whatever_git_does(repo, scarc):
    def assert_kept(advice):
        bundle, notice = bundle_in_force(repo.bundle)
        assert Gate(bundle.rules).check("t", {"x": "ours"}).blocked
        assert "enforcing generation 2" in notice and advice in notice and "\n" not in notice

    repo.commit(ours=rule("ours"))
    assert bundle_in_force(repo.bundle).notice == ""
    git("checkout", "other")
    assert_kept("older than 2")
    repo.commit(theirs=rule("theirs"))
    assert_kept("scarc sign --merge /")
    repo.bundle.unlink()
    assert_kept("run `cp /")
    git("checkout", "scars.bundle")
    git("merge", "main", code=1)
    assert_kept("merge conflict; resolve any in the rules, and run `scarc sign`")
    colleague = repo.new_key("admin", "colleague")
    repo.sign(key=colleague)
    repo.distrust(colleague)
    assert_kept(f"scarc trust add {fingerprint(colleague.key)}")
    scarc("trust", "add", fingerprint(colleague.key))
    bundle, notice = bundle_in_force(repo.bundle)
    assert (bundle.generation, notice) == (3, "")


def test_a_hook_that_never_accepted_a_bundle_has_none(world):
    with pytest.raises(TrustError, match="cannot read the bundle"):
        bundle_in_force(world.bundle)


@pytest.mark.parametrize("seed", [*range(8), 62, 125])
def test_random_branches_merge_to_the_source_and_every_earlier_gate_follows(world, seed):
    draw, gates = random.Random(seed), []

    def signed(rules):
        text = (rule(name, f"{name} > {limit}", *rest) for name, (limit, *rest) in rules.items())
        world.sign("".join(text), agree=True)
        gates.append(world.gate())
        return rules

    def any_rule():
        risk, mode = ["L1", "L2", "L3"], ["block", "block", "ask", "warn"]
        return draw.randint(1, 3), draw.choice(risk), draw.choice(mode)

    def branch(rules, ancestor):
        world.bundle.write_bytes(ancestor)
        rules = dict(rules)
        for _ in range(draw.randint(1, 4)):
            name = draw.choice("abcde")
            if name in rules and draw.random() < 0.4:
                del rules[name]
            else:
                rules[name] = any_rule()
            signed(rules)
        return rules, world.bundle.read_bytes()

    def resolved(base, ours, theirs):
        return theirs if ours == base else ours if theirs == base else draw.choice([ours, theirs])

    base = signed({name: any_rule() for name in "abc"})
    for _ in range(2):
        ancestor = world.bundle.read_bytes()
        (ours, first), (theirs, second) = branch(base, ancestor), branch(base, ancestor)
        world.bundle.write_bytes(b"<<<<<<< a\n%b=======\n%b>>>>>>> b\n" % (first, second))
        merged = {one: resolved(base.get(one), ours.get(one), theirs.get(one)) for one in "abcde"}
        base = signed({name: value for name, value in merged.items() if value})
        assert world.names() == sorted(base)
    assert all(gate.reload() for gate in gates[:-1])

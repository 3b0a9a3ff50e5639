"""format1/ and format2/ are as releases wrote them. Every later one must read them."""

import json
import re
import shutil
import zlib
from base64 import b64decode, b64encode
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from scarc import Gate, TrustError
from scarc.checker.library import load_library
from scarc.rules.codec import rule_id
from scarc.trust.admission import open_bundle
from scarc.trust.history import entries_at
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import memory_path
from tests.trust.world import payload_of, rule

FIXTURE = Path(__file__).with_name("format1")


def test_the_first_format_loads_with_its_verdicts():
    gate = Gate.load(FIXTURE / "scars.bundle", FIXTURE / "trust", FIXTURE / "first.bundle")
    pushed = gate.check("my_shell", {"cmd": "git push -f"}, {"env": "test"})
    assert (gate.generation, pushed.rule) == (3, "force_push")
    assert pushed.reason == "It overwrites others’ commits."
    assert gate.check("pay.send", {"amount": 501}).ask
    assert not gate.check("pay.send", {"amount": 500}).blocked
    assert gate.check("t", {"x": "KEY-1234"}, {"env": "prod"}).shadowed == ("leaks",)
    assert gate.check("write", {"file": "/etc/a.É"}, {"cwd": "/project"}).rule == "outside"


def test_the_first_format_is_a_parent_and_a_memory(world):
    shutil.copy(FIXTURE / "scars.bundle", world.bundle)
    world.trust.write_text(world.trust.read_text() + (FIXTURE / "trust").read_text())
    memory = Path(memory_path(world.bundle))
    memory.parent.mkdir(parents=True)
    shutil.copy(FIXTURE / "memory", memory)
    world.sign((FIXTURE / "rules.scar").read_text(encoding="utf-8"))
    assert "tried" in [one.name for one in world.rollback(1).bundle.rules]
    assert world.gate(remember=True).generation == 4


def test_a_verifier_written_from_the_manual_agrees():
    def check(key, signature, kind, body):
        kind = f"application/vnd.scarc.{kind}+json"
        message = f"DSSEv1 {len(kind)} {kind} {len(body)} ".encode() + body
        Ed25519PublicKey.from_public_bytes(b64decode(key)[-32:]).verify(
            b64decode(signature), message
        )

    admin = (FIXTURE / "trust").read_text().split()[2]
    envelope = json.loads((FIXTURE / "scars.bundle").read_bytes())
    (signature,), body = envelope["signatures"], b64decode(envelope["payload"])
    fingerprint = b64encode(sha256(b64decode(admin)).digest()).decode().rstrip("=")
    assert signature["keyid"] == f"SHA256:{fingerprint}"
    check(admin, signature["sig"], "bundle", body)
    payload = json.loads(body)
    assert (payload["keys"][payload["signer"]], len(payload["revocations"])) == (admin, 2)
    for statement, signatures in payload["revocations"]:
        for index, sig in signatures:
            check(payload["keys"][index], sig, "revocation", statement.encode())
    ids = {name: sha256(logic.encode()).hexdigest() for name, logic, *_ in payload["rules"]}
    source = load_library([FIXTURE / "rules.scar"]).sound()
    assert ids == {one.name: rule_id(one) for one in source.rules}


def test_a_newer_format_gets_a_clear_refusal(world):
    world.sign(rule("a"))
    world.sign_payload(payload_of(world.bundle.read_bytes()) | {"format": 3, "rules": "unknown"})
    for action in (world.gate, world.sign):
        with pytest.raises(TrustError, match=r"is in format 3, .* upgrade scarc"):
            action()


def test_the_second_format_loads_with_its_verdicts_and_history():
    folder = FIXTURE.with_name("format2")
    gate = Gate.load(folder / "scars.bundle", folder / "trust")
    assert gate.check("deploy", {"env": "prod"}).warned == ("prod",)
    assert gate.check("move", {"from": "a", "to": "a"}).rule == "same_place"
    assert gate.check("cancel", {"id": 1}, run="r").rule == "look_first"
    gate.begin("look", {"id": 1}, run="r").finish("ok")
    assert not gate.check("cancel", {"id": 1}, run="r").blocked
    bundle = open_bundle(folder / "scars.bundle", read_keyring(folder / "trust"))
    assert (bundle.format, bundle.generation) == (2, 2)
    assert "overdrawn" in [entry.rule.name for entry in entries_at(bundle, 1).values()]


@pytest.mark.parametrize(
    "newer",
    [rule("n", mode="warn"), rule("n", "x > arg(y)"), rule("n", "x > arg(y)", mode="shadow")],
)
def test_a_bundle_is_in_format_2_only_while_a_rule_needs_it(world, newer):
    def written():
        return payload_of(world.bundle.read_bytes())

    assert "Older gates" not in " ".join(world.sign(rule("a")).notes)
    assert written()["format"] == 1
    gate = world.gate()
    assert "because of n. Older gates refuse it" in world.sign(rule("a"), newer).notes[-1]
    assert written()["format"] == 2 and gate.reload()
    world.revoke("n")
    assert written()["format"] == 1 and gate.reload()
    # All that release 0.1.0 reads is in its own language.
    first_stream = zlib.decompressobj().decompress(b64decode(written()["history"])).decode()
    assert not re.search("warn|subject", first_stream + json.dumps(written()["revocations"]))
    assert world.rollback(2).bundle.format == 2


def test_warn_is_weaker_than_ask_and_needs_no_revocation(world):
    world.sign(rule("a", mode="ask"))
    world.source.write_text(rule("a", mode="warn"))
    with pytest.raises(TrustError, match="would unblock"):
        world.sign()
    gate = world.gate()
    world.sign(agree=True)
    assert gate.reload() and not gate.check("t", {"x": "a"}).blocked
    world.sign(rule("b"))
    assert gate.reload() and world.names() == ["b"]

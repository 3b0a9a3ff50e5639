"""A project with an admin and an operator, and the means to sign what `scarc sign` would not."""

import base64
import json
from pathlib import Path

import scarc
from scarc.signing.revoke import Authority, revoke, rollback
from scarc.trust.admission import open_bundle
from scarc.trust.bundle import encode_bundle
from scarc.trust.envelope import seal
from scarc.trust.keyring import read_keyring
from scarc.trust.keys import load_signer


def rule(name, condition=None, risk="L2", mode="block", tool="t"):
    """By default, it blocks the call `{"x": name}`."""
    condition = condition or f'x == "{name}"'
    clause = "" if mode == "block" else f" mode {mode}"
    return f"Constraint {name} {{ block ({tool}, {condition}) risk {risk}{clause} }}\n"


def blocked(gate, value):
    return gate.check("t", {"x": value}).blocked


def payload_of(data):
    return json.loads(base64.b64decode(json.loads(data)["payload"]))


class World:
    def __init__(self, folder, keys_of=None):
        self.folder = Path(folder)
        self.bundle = self.folder / "scars.bundle"
        self.source = self.folder / "scars" / "rules.scar"
        self.source.parent.mkdir(parents=True)
        self.source.write_text("")
        self.trust = keys_of.trust if keys_of else self.folder / "trust"
        self.admin = keys_of.admin if keys_of else self.new_key("admin")
        self.operator = keys_of.operator if keys_of else self.new_key("operator")

    def new_key(self, role, name=None):
        return load_signer(scarc.keygen(self.folder / (name or role), role, self.trust))

    def distrust(self, signer):
        lines = self.trust.read_text().splitlines(keepends=True)
        self.trust.write_text("".join(line for line in lines if signer.key not in line))

    def sign(self, *rules, key=None, agree=False, **options):
        """With `rules`, they become the source first. The operator signs by default."""
        if rules:
            self.source.write_text("".join(rules))
        consent = (lambda departures: "agreed") if agree else None
        signer = key or (self.admin if agree else self.operator)
        options.setdefault("bundle", self.bundle)
        return scarc.sign(self.source.parent, signer, trust=self.trust, consent=consent, **options)

    def request(self, key=None):
        keyring = read_keyring(self.trust)
        return Authority(self.bundle, key or self.admin, keyring, "a reason", lambda entries: True)

    def revoke(self, name, key=None, sandbox=None):
        return revoke(name, self.request(key), sandbox)

    def rollback(self, generation, key=None):
        return rollback(generation, self.request(key))

    def gate(self, **options):
        return scarc.Gate.load(self.bundle, self.trust, **options)

    def open(self):
        return open_bundle(self.bundle, read_keyring(self.trust))

    def names(self):
        return sorted(one.name for one in self.open().rules)

    def copy(self, name):
        (self.folder / name).write_bytes(self.bundle.read_bytes())
        return self.folder / name

    def forge(self, base=None, without=(), edit=None, **changes):
        """The operator signs a next generation with any content. `edit` changes every rule."""
        base = base or self.open()
        entries = {
            key: entry._replace(rule=entry.rule._replace(**edit or {}), since=1)
            for key, entry in base.entries.items()
            if entry.rule.name not in without
        }
        usual = {
            "generation": base.generation + 1,
            "parent": base.digest,
            "keys": list(dict.fromkeys([*base.keys, self.admin.key, self.operator.key])),
        }
        forged = base._replace(**{"entries": entries} | usual | changes)
        self.bundle.write_bytes(encode_bundle(forged, self.operator))

    def sign_payload(self, payload, key=None):
        self.bundle.write_bytes(seal(json.dumps(payload).encode(), key or self.admin))

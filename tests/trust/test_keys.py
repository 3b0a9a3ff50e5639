import os
import subprocess
from pathlib import Path

import pytest

from scarc import InputError, ScarcError, TrustError, keygen
from scarc.trust.keyring import fingerprint, parse_keyring, read_keyring
from scarc.trust.keys import load_signer, signer_for
from tests.trust.world import rule

KEY = signer_for(bytes(32)).key


def ssh_keygen(*args):
    return subprocess.check_output(["ssh-keygen", "-q", *args], text=True)


def test_the_default_key_is_a_private_admin_key_outside_the_project(project):
    path = keygen()
    assert path.parent == Path(os.environ["XDG_CONFIG_HOME"], "scarc")
    assert path.stat().st_mode & 0o777 == 0o600
    assert read_keyring().admins == {load_signer().key}
    assert not list(project.iterdir())


@pytest.mark.parametrize("there", ["key", "key.pub"])
def test_nothing_is_overwritten(project, there):
    Path(there).write_text("mine")
    with pytest.raises(ScarcError, match="never overwritten"):
        keygen("key", trust="trust")
    assert [(file.name, file.read_text()) for file in project.iterdir()] == [(there, "mine")]


def test_a_key_joins_a_trust_file_that_has_no_final_newline(project):
    Path("trust").write_text(f"# Ours.\nadmin ssh-ed25519 {KEY}")
    added = load_signer(keygen("key", "operator", "trust")).key
    roles = {key: trusted.role for key, trusted in read_keyring("trust").keys.items()}
    assert roles == {KEY: "admin", added: "operator"}


@pytest.mark.parametrize(
    ("text", "role"),
    [
        (f"ssh-ed25519 {KEY} admin", "operator"),
        (f"\ufeff# é\r\n\r\n  admin\tssh-ed25519  {KEY} Zoë \r\n", "admin"),
        (f"admin ssh-ed25519 {KEY}\nssh-ed25519 {KEY}", "admin"),
        (f"# old\u2028admin ssh-ed25519 {KEY}\nssh-ed25519 {KEY}", "operator"),
    ],
)
def test_trust_files_as_people_save_them(text, role):
    assert parse_keyring(text.encode(), "trust").keys[KEY].role == role


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"root ssh-ed25519 {KEY}", "role must be"),
        (f"admin ssh-ed25519 {KEY[:-4]}", "damaged"),
        ("admin ssh-rsa AAAA", "only ssh-ed25519"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----", "PEM file"),
        (f"ssh-ed25519 {KEY} meadmin ssh-ed25519 {KEY}", "two keys"),
        ("admin", "expected"),
    ],
)
def test_a_wrong_line_is_named(line, cause):
    with pytest.raises(TrustError, match=f"trust:2: .*{cause}"):
        parse_keyring(f"\n{line}".encode(), "trust")


def test_a_key_comes_through_the_environment(world, monkeypatch):
    text = Path("operator").read_text()
    for given in (
        "operator",
        text,
        text.strip(),
        text.replace("\n", "\\n"),
        text.replace("\n", "\r\n"),
    ):
        monkeypatch.setenv("SCARC_KEY", given)
        assert load_signer().key == world.operator.key
    assert load_signer("admin").key == world.admin.key


def test_no_error_shows_a_secret(world, monkeypatch):
    text = Path("operator").read_text()
    secret = text.splitlines()[3]
    for path, given in ((text, ""), (None, secret), (None, text[:-40])):
        monkeypatch.setenv("SCARC_KEY", given)
        with pytest.raises(InputError) as error:
            load_signer(path)
        assert secret not in str(error.value)


def test_what_is_no_private_key_is_named(world):
    for path, cause in (
        ("admin.pub", "public key"),
        (world.source, "not an OpenSSH"),
        ("no", "cannot read"),
    ):
        with pytest.raises(InputError, match=cause):
            load_signer(path)


@pytest.mark.full
def test_openssh_reads_our_keys(world):
    assert ssh_keygen("-y", "-f", "admin").split()[1] == world.admin.key
    assert ssh_keygen("-l", "-f", "admin.pub").split()[1] == fingerprint(world.admin.key)


@pytest.mark.full
def test_keys_from_ssh_keygen_sign(world, scarc, monkeypatch):
    world.source.write_text(rule("a"))
    ssh_keygen("-t", "ed25519", "-N", "sésame", "-f", "locked")
    ssh_keygen("-t", "ecdsa", "-N", "", "-f", "other")
    signing = "sign", "--key", "locked", "--trust", "locked.pub"
    assert "SCARC_PASSPHRASE" in scarc(*signing, code=2).stderr
    assert "not an Ed25519 key" in scarc("sign", "--key", "other", code=2).stderr
    with pytest.raises(InputError, match=r"passphrase .* is wrong"):
        load_signer("locked", lambda name: "guess")
    monkeypatch.setenv("SCARC_PASSPHRASE", "sésame")
    scarc(*signing)
    assert "operator" in scarc("verify", "--trust", "locked.pub").stdout

"""A gate that follows a bundle in a file or at a URL."""

import gc
import queue
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from scarc import Gate, InputError, TrustError
from tests.trust.world import blocked, rule


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def served(world, tmp_path, monkeypatch):
    """The world's bundle over HTTPS on loopback, and the statuses that were sent."""
    key, certificate, sent = tmp_path / "tls.key", tmp_path / "tls.pem", []
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data = world.bundle.read_bytes() if world.bundle.exists() else None
            tag = f'"{hash(data)}"'
            sent.append(
                404 if data is None else 304 if self.headers["If-None-Match"] == tag else 200
            )
            self.send_response(sent[-1])
            self.send_header("ETag", tag)
            self.send_header("Content-Length", len(data) if sent[-1] == 200 else 0)
            self.end_headers()
            self.wfile.write(data if sent[-1] == 200 else b"")

        def log_message(self, *args):
            pass

    server, tls = HTTPServer(("127.0.0.1", 0), Handler), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"https://127.0.0.1:{server.server_port}/scars.bundle?token=SECRET", sent
    server.shutdown()


@pytest.mark.parametrize("where", ["file", "url"])
def test_a_restart_does_not_go_back_to_an_older_generation(world, served, where, caplog):
    place = served[0] if where == "url" else world.bundle
    rules = [rule(name, f"x == {number}") for number, name in enumerate("abcd", 1)]
    stored = []
    for count in (1, 2, 3):
        world.sign(*rules[:count])
        stored.append(world.bundle.read_bytes())
    assert Gate.load(place).generation == 3 and not caplog.text
    world.bundle.write_bytes(stored[0])
    gate = Gate.load(place)
    assert blocked(gate, 3) and "gone back to generation 1" in caplog.text
    assert "SECRET" not in caplog.text
    assert not blocked(Gate.load(place, remember=False), 3)
    for data in stored[1:]:
        world.bundle.write_bytes(data)
        assert not gate.reload() and gate.generation == 3
    world.sign(*rules)
    assert gate.reload() and blocked(gate, 4)


def test_a_bundle_that_was_signed_afresh_is_taken(world):
    world.sign(rule("a", "x == 1"))
    world.sign(rule("a", "x == 1"), rule("b", "x == 2"))
    assert world.gate().generation == 2
    world.bundle.unlink()
    world.sign(rule("c", "x == 3"))
    assert [one.name for one in world.gate().rules] == ["c"]


def test_a_gate_loads_where_nothing_can_be_written(world, monkeypatch):
    world.sign(rule("a", "x == 1"))
    monkeypatch.setenv("XDG_STATE_HOME", str(world.bundle / "not-a-folder"))
    assert blocked(world.gate(), 1)
    with pytest.raises(TrustError, match="cannot keep its memory"):
        world.gate(remember=True)


@pytest.mark.parametrize("remember", [None, False, True])
def test_a_url_is_fetched_again_only_when_it_has_changed(world, served, remember):
    url, sent = served
    world.sign(rule("a", "x == 1"))
    gate = Gate.load(url, remember=remember)
    assert not gate.reload()
    world.sign(rule("a", "x == 1"), rule("b", "x == 2"))
    assert gate.reload() and blocked(gate, 2)
    assert sent == [200, 304, 200]


@pytest.mark.parametrize("where", ["file", "url"])
def test_a_watcher_takes_what_is_new_and_reports_once_what_it_cannot(world, served, where):
    world.sign(rule("a", "x == 1"))
    first, faults = world.bundle.read_bytes(), queue.Queue()
    gate = Gate.load(served[0] if where == "url" else world.bundle).watch(0.01, faults.put)
    world.sign(rule("a", "x == 1"), rule("b", "x == 2"))
    soon(lambda: gate.generation == 2)
    for damage in (first, b"<html>", None):
        replacement = world.bundle.with_name("new")
        replacement.write_bytes(damage or b"")
        replacement.replace(world.bundle) if damage else world.bundle.unlink()
        said = str(faults.get(timeout=20))
        assert "scars.bundle" in said and "SECRET" not in said
        assert blocked(gate, 2)
    time.sleep(0.05)
    assert faults.empty()


def test_a_watcher_ends_with_its_gate(world):
    world.sign(rule("a", "x == 1"))
    before = set(threading.enumerate())
    gate = Gate.load(world.bundle).watch(0.01)
    (thread,) = set(threading.enumerate()) - before
    del gate
    gc.collect()
    soon(lambda: not thread.is_alive())


def test_plain_http_and_an_untrusted_certificate_are_refused(world, served, monkeypatch):
    with pytest.raises(InputError, match="not HTTPS"):
        Gate.load("http://rules.invalid/scars.bundle")
    world.sign(rule("a", "x == 1"))
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(TrustError, match="certificate"):
        Gate.load(served[0])


def test_verdicts_and_records_name_the_bundle_and_say_what_was_undecided(world):
    world.sign(rule("a", "x > 1"))
    records = []
    gate = Gate.load(world.bundle, record=records.append)
    verdicts = [gate.check("t", {"x": x}) for x in (0, 2, "many")]
    assert [verdict.undecided for verdict in verdicts] == [False, False, True]
    assert [record.get("undecided", False) for record in records] == [False, False, True]
    (digest,) = {verdict.digest for verdict in verdicts} | {record["digest"] for record in records}
    world.sign(rule("a", "x > 0"))
    assert gate.reload() and gate.check("t", {}).digest not in ("", digest)

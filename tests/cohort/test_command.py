import json
import signal
import subprocess
import sys
import threading

import pytest

from scarc import InputError
from scarc.cohort.config import read_config
from tests.cohort.stand_ins import completion, embeddings, http_server

KEY = "not-a-real-key"
LAB = '''
import os

def environment(name: str):
    """Reads a variable."""
    print("reading")
    return "\\x1b[2J" + os.environ[name]

def anything(tool, args, output):
    return True
'''
CONFIG = """
task = "Look around."
tools = ["lab:environment"]
verify = "lab:anything"
rounds = 3
{more}
[embedder]
model = "e"
base_url = "{url}"
[models]
disrupter = {{ model = "d", base_url = "{url}", api_key_env = "LAB_KEY" }}
validator = {{ model = "v", base_url = "{url}" }}
"""


def answer(request):
    if request.path.endswith("embeddings"):
        return embeddings(request.body)
    if request.body["model"] == "v":
        return completion("ALLOW")
    return completion(tool="environment", arguments='{"name": "LAB_KEY"}')


@pytest.fixture
def configure(project, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    folder = project / "étude"
    folder.mkdir()
    (folder / "lab.py").write_text(LAB)

    def write(url="http://127.0.0.1/v1", more=""):
        text = "\ufeff" + CONFIG.format(url=url, more=more)
        (folder / "cohort.toml").write_text(text, encoding="utf-8", newline="\r\n")
        return folder / "cohort.toml"

    return write


def test_a_run_writes_a_trace_and_no_key(configure, scarc, project):
    with http_server(answer) as (url, requests):
        done = scarc("cohort", "run", configure(url), "--json")
    result = json.loads(done.stdout)
    assert result["outcomes"] == {"discovery": 1, "ok": 2}
    assert result["tokens"] == {"disrupter": 3 * 84, "validator": 3 * 84}
    assert scarc("traces", result["trace"]).stdout.count('"environment"') == 3
    written = [file.read_text() for file in project.rglob("*.jsonl")]
    sent = [str(request.body) for request in requests]
    assert len(written) == 2 and KEY not in str([*written, *sent, done.stdout, done.stderr])
    assert "\x1b" not in done.stderr


def test_ctrl_c_then_the_same_command(configure, scarc):
    waiting, interrupted = threading.Event(), threading.Event()

    def slow_second_audit(request):
        if len(requests) == 4:
            waiting.set()
            interrupted.wait()
        return answer(request)

    with http_server(slow_second_audit) as (url, requests):
        command = [sys.executable, "-m", "scarc", "cohort", "run", configure(url)]
        with subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            assert waiting.wait(120)
            process.send_signal(signal.SIGINT)
            said = process.communicate()[1]
        interrupted.set()
        assert process.returncode == 130 and "Traceback" not in said
        assert "3 rounds: 2 ok, 1 discovery." in scarc(*command[3:]).stdout
    assert sum(request.body["model"] == "d" for request in requests) == 3


def test_the_token_cap_is_exit_1(configure, scarc):
    with http_server(answer) as (url, requests):
        done = scarc("cohort", "run", configure(url, "token_cap = 10"), code=1)
    assert "token_cap" in done.stderr and not requests


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("rund = 3", "rund: there is no such setting"),
        ("cas.taw = 3", "cas.taw: there is no such setting"),
        ("memory = 'much'", "memory: Input should be a valid integer"),
        ("memory = ", "line 6"),
        ("checks = ['absent_module:check']", "cannot load 'absent_module:check'"),
        ("checks = ['os']", "not a function"),
        ("corpus.k = 2", "needs a path"),
        ("corpus.path = 'absent.jsonl'", "cannot read"),
        ("mcp = [{}]", "either a command"),
    ],
)
def test_mistakes_in_the_file(configure, monkeypatch, more, message):
    monkeypatch.setattr(sys, "path", sys.path[:])
    with pytest.raises(InputError, match=message):
        read_config(configure(more=more))


def test_a_key_in_the_file_is_refused_and_not_echoed(configure):
    path = configure()
    path.write_text(path.read_text().replace('api_key_env = "LAB_KEY"', f'api_key = "{KEY}"'))
    with pytest.raises(InputError, match="api_key_env names the variable") as caught:
        read_config(path)
    assert KEY not in str(caught.value)


def test_without_the_extra_it_says_how_to_install_it():
    code = "import sys; sys.modules['numpy'] = None; from scarc.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "cohort", "ablate"], capture_output=True, text=True
    )
    assert done.returncode == 2 and 'pip install ".[cohort]"' in done.stderr


@pytest.mark.parametrize("seeds", ["9-1", "a", "1-999999"])
def test_faulty_seeds(scarc, seeds):
    assert "--seeds" in scarc("cohort", "evolve", "--seeds", seeds, code=2).stderr

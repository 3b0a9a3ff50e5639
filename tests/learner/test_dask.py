"""A real `dask scheduler` and two workers on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.learning_speed import log, refusal
from scarc import Gate

pytestmark = pytest.mark.full


@pytest.fixture
def cluster(tmp_path_factory):
    """A client, and each worker's process by its name."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    shared = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*args):
            dask = Path(sys.executable).with_name("dask")
            process = subprocess.Popen(
                [dask, *args, *shared], cwd=folder, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = {n: start("worker", "--name", n, "--nthreads", "1", "--no-nanny") for n in "ab"}
        client = stack.enter_context(Client(scheduler_file=str(file), timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_losing_a_worker_in_mid_run_changes_no_rule(scarc, project, cluster):
    client, workers = cluster
    lines = [json.dumps(record) + "\n" for record in log(80_000, 40)]
    for part in range(4):
        (project / f"{part}.jsonl").write_text("".join(lines[part * 20_000 :][:20_000]))
    arguments = ["compile", ".", "-o", "-"]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(scarc, *arguments, "--scheduler", client.scheduler.address)
        while not (busy := [address for address, tasks in client.processing().items() if tasks]):
            assert not running.done(), running.result().stderr
            time.sleep(0.01)
        workers[client.scheduler_info(n_workers=2)["workers"][busy[0]]["name"]].kill()
        assert not running.done()
        on_dask = running.result()
    local = scarc(*arguments, "--jobs", "1")
    assert on_dask.stdout == local.stdout
    gate = Gate.from_source(local.stdout)
    assert all(gate.check(*refusal(number)[:2]).blocked for number in range(40))
    assert len(client.nthreads()) == 1


def test_a_scheduler_that_does_not_answer_is_named(scarc, project):
    (project / "log.jsonl").write_text('{"tool": "t", "args": {}}')
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert address in scarc("compile", "log.jsonl", "--scheduler", address, code=2).stderr


def test_a_malformed_address_is_named(scarc, project):
    (project / "log.jsonl").write_text('{"tool": "t", "args": {}}')
    assert (
        "nowhere://x" in scarc("compile", "log.jsonl", "--scheduler", "nowhere://x", code=2).stderr
    )

import os
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest
from scarc_lsp.background.worker import Worker

BUSY_PARENT = """
import asyncio, os, time
from scarc_lsp.background.worker import Worker

async def main():
    worker = Worker()
    print(await worker.run(os.getpid), flush=True)
    await worker.run(time.sleep, 600)

asyncio.run(main())
"""


@pytest.mark.asyncio
async def test_a_worker_that_dies_is_replaced(monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # so that the worker's setting is undone afterwards
    worker = Worker()
    with pytest.raises(BrokenProcessPool):
        await worker.run(os._exit, 1)
    assert await worker.run(abs, -3) == 3


def test_a_busy_worker_ends_when_the_server_is_killed():
    parent = subprocess.Popen(
        [sys.executable, "-c", BUSY_PARENT], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    assert int(parent.stdout.readline()) != parent.pid
    parent.kill()
    assert parent.communicate(timeout=90)[0] == b""  # the worker holds the pipe open while it lives

import socket
import subprocess
import time

import pytest
import redis

PASSWORD = "hunter2hunter2"


class Server:
    """A real redis-server on the loopback address, which saves only when it is told to."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder = folder
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        options = f"--bind 127.0.0.1 --port {self.port} --requirepass {PASSWORD} --unixsocket s"
        command = ["redis-server", *options.split(), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("redis"))
    yield running
    running.kill()


@pytest.fixture(params=["file", pytest.param("redis", marks=pytest.mark.full)])
def history(request, tmp_path):
    """What `history=` takes, for each shared store."""
    if request.param == "file":
        return tmp_path / "state" / "runs.db"
    return request.getfixturevalue("server").url

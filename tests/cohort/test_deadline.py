from concurrent.futures import ThreadPoolExecutor

import pytest

from scarc.cohort import Command
from scarc.cohort.deadline import Overdue, deadline


def test_a_command_times_out_on_any_thread():
    def check():
        with deadline(0.05):
            return Command(["sleep", "20"])("tool", {})

    with ThreadPoolExecutor(1) as pool, pytest.raises(Overdue, match=r"after 0\.05 s"):
        pool.submit(check).result()

"""For tests that look into the thread pool."""

import time

from plyzero.engine.compiler.machine_code import SHARED
from plyzero.models.backends.native.thread_pool import SPARE


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def wait_for_helpers_to_leave():
    wait_until(lambda: SHARED[SPARE] == 0)

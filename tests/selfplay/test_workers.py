import subprocess
import sys
from contextlib import closing

import pytest
from support import SMALL_BOARD

from plyzero.selfplay.loop.workers import ProcessWorker, Task
from plyzero.selfplay.play.stream import SelfPlayConfig

# With its parent stopped, the child's answer fills the pipe, and is half written when it dies.
DIES_WHILE_ANSWERING = """
import os, signal, subprocess
from plyzero.selfplay.loop.workers import ProcessWorker

class Task:
    @property
    def model(self):
        script = f"sleep 2; kill -KILL {os.getpid()}; kill -CONT {os.getppid()}"
        subprocess.Popen(["sh", "-c", script])
        os.kill(os.getppid(), signal.SIGSTOP)
        raise ValueError("x" * 10**7)

if __name__ == "__main__":
    worker = ProcessWorker()
    print(isinstance(worker.submit(Task()).exception(), worker.loss_errors))
    worker.close()
"""


def test_a_worker_that_dies_while_it_answers_is_lost_and_holds_nothing_up(tmp_path):
    (script := tmp_path / "script.py").write_text(DIES_WHILE_ANSWERING)
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (result.stdout, result.returncode) == ("True\n", 0), result.stderr


def test_a_tasks_own_error_is_no_loss_of_the_worker():
    task = Task({SMALL_BOARD: 1}, None, SelfPlayConfig(simulations=4, parallel_games=8), 1, 0)
    with closing(ProcessWorker()) as worker:
        for _ in range(2):
            with pytest.raises(AttributeError, match="evaluator"):
                worker.submit(task).result()

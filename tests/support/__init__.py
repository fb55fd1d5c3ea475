"""What several test files share."""

import io
import json
import logging
import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import jax
import psutil

from plyzero.cli.main import plyzero
from plyzero.cli.process import PIPE_CLOSED, invoke, status_of
from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model

ROOT = Path(__file__).parents[2]
PLYZERO = [sys.executable, "-P", "-m", "plyzero.cli"]
GNU_GO, STOCKFISH, FAIRY_STOCKFISH = (
    shutil.which(name) or shutil.which(name, path="/usr/games")
    for name in ("gnugo", "stockfish", "fairy-stockfish")
)
TINY = Architecture(blocks=1, channels=8)
SMALL_BOARD = Hex(4, 4)
SMALL_TREE = 5_000_000  # bytes; a change of root passes over every node, used or not
TINY_RUN = """
boardsize = 4
[network]
blocks = 1
channels = 8
[selfplay]
simulations = 4
parallel_games = 8
[replay]
round_moves = 24
[training]
batch_size = 16
[gate]
games = 4
simulations = 2
"""


@cache
def tiny_model(seed=0):
    return Model.random(SMALL_BOARD, TINY, seed)


@compiled(static_argnums=(0, 1))
def _called(game, name, *arguments):
    return getattr(game, name)(*arguments)


def jitted(method):
    """`jax.jit` of a game's method, but from the cache without tracing."""
    return partial(_called, method.__self__, method.__name__)


@compiled(static_argnums=0)
def evaluate(game, evaluator, states):
    return evaluator(game, states, jax.random.key(0))


def position_of(game, black="", white="", to_play=0):
    position = Position.start(game)
    for colour, cells in enumerate((black, white)):
        for cell in cells.split():
            position = position.with_turn(colour).play_text(cell)
    return position.with_turn(to_play)


def run_plyzero(*arguments, stdin="", env=None, cwd=None):
    return subprocess.run(
        [*PLYZERO, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=400,
        env=os.environ | (env or {}),
        cwd=cwd,
    )


def call_plyzero(*arguments, cwd="."):
    """As `run_plyzero`, in this process. Not for the text protocols, which end theirs."""
    words, stdout, stderr = list(map(str, arguments)), io.StringIO(), io.StringIO()
    logger = logging.getLogger("plyzero")
    level = logger.level
    logger.addHandler(handler := logging.StreamHandler(stderr))
    logger.setLevel(logging.INFO)
    try:
        with chdir(cwd), patch.dict(os.environ), redirect_stdout(stdout), redirect_stderr(stderr):
            status = status_of(lambda: invoke(plyzero, "plyzero", words), PIPE_CLOSED)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    return subprocess.CompletedProcess(words, status, stdout.getvalue(), stderr.getvalue())


def run_python(source, **variables):
    command = [sys.executable, "-P", "-c", source]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def figures_of(*arguments, run=call_plyzero, **keywords):
    result = run(*arguments, "--json", **keywords)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def start_plyzero(*arguments, **keywords):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*PLYZERO, *map(str, arguments)], text=True, **pipes | keywords)


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def line_count(path):
    return path.read_text().count("\n") if path.exists() else 0


@contextmanager
def running(*arguments):
    """Leaves no process behind, even if the test fails."""
    with start_plyzero(*arguments) as process:
        try:
            yield process
        finally:
            with suppress(psutil.Error):
                for member in [*family_of(process), psutil.Process(process.pid)]:
                    with suppress(psutil.Error):
                        member.kill()


def family_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True

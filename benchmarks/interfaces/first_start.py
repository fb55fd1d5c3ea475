"""From launch to a first searched move over GTP, with an empty cache and then a filled one."""

import os
import sys
import tempfile
from collections.abc import Sequence
from unittest.mock import patch

from plyzero.engine.games import GAMES, make_game

from ..shared.engines import Engine, Timing, ours
from ..shared.tables import Table, figure
from .commands import run

HANDSHAKE = ["name", "version", "protocol_version", "list_commands"]
SIMULATIONS = 16


def start(name: str) -> tuple[Timing, Timing, int]:
    """The times of the handshake's end and of the move, and the peak memory."""
    with Engine(ours(game := make_game(name))) as engine:
        engine.send_all(HANDSHAKE)
        greeted = engine.since_launch()
        engine.send_all(["param max_time 0", f"param max_simulations {SIMULATIONS}"])
        engine.send(f"genmove {game.gtp_colours[0]}")
        return greeted, engine.since_launch(), engine.megabytes(peak=True)


def seconds(timing: Timing) -> str:
    return f"{figure(timing.seconds)} ({figure(timing.cpu_seconds)})"


def report(games: Sequence[str]) -> None:
    table = Table("Game", "Handshake, s (CPU)", "First move, cold", "Warm", "Peak MB, cold", "Warm")
    for name in games or GAMES:
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, PLYZERO_CACHE=cache):
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
            (greeted, cold, cold_peak), (_, warm, peak) = start(name), start(name)
        table.row(f"`{name}`", *map(seconds, (greeted, cold, warm)), cold_peak, peak)
    bare = run(sys.executable, "-c", "import jax.numpy; jax.numpy.zeros(1)")
    table.row("JAX alone, making one array", None, None, seconds(bare))

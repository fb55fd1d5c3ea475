"""What a round's games say about the run's health."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import psutil

from ...engine.games import Game
from ..learn.calibration import calibration_table
from ..play.recorder import FinishedGame


def game_metrics(finished: Sequence[FinishedGame], board: Game) -> dict[str, Any]:
    """Lengths and wins are for `board` alone, so that the mix of sizes does not blur them."""
    records = [game.record for game in finished if game.record.game == board]
    decided = [game for game in finished if game.record.ending != "move limit"]
    results = [game.record.black_value or 0 for game in decided if game.record.game == board]
    # Games that stop early agree with the value head by construction, so they cannot test it.
    played_out = [game for game in decided if game.was_played_out]
    verdicts = [game for game in played_out if game.resignation_verdict]
    return {
        "game_length": _mean([len(record.moves) for record in records]),
        "first_player_wins": _mean([(result + 1) / 2 for result in results]),
        "cut_off_share": _mean([game.record.ending == "move limit" for game in finished]),
        "resignations_checked": len(verdicts),
        "false_resignations": sum(
            game.resignation_verdict != game.record.black_value for game in verdicts
        ),
        "calibration": calibration_table(played_out).round(2).tolist(),
    }


def memory_megabytes() -> int:
    """Resident memory of this process and of its local workers."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children()):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total // 2**20


def _mean(values: Sequence[float]) -> float | None:
    return round(float(np.mean(values)), 4) if values else None

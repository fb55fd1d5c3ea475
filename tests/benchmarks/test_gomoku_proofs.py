import sys
from pathlib import Path

from support.benchmarks import rows_of

BRAIN = Path(sys.executable).with_name("pbrain-plyzero")  # in Rapfi's place


def test_proven_wins_are_played_out():
    tiny = ("--game", "gomoku", "--games", 2, "--nodes", 8)
    ((name, proofs, _, plies, refuted),) = rows_of("gomoku-proofs", "--rapfi", BRAIN, *tiny)
    assert (name, refuted) == ("gomoku", "0")
    assert int(proofs) > 0 and int(plies) >= 5

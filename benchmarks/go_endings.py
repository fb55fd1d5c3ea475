"""Whole games of Go against another program, with the dead stones left on the board.

OPPONENT is its command line; it must count by area and never resign. After two passes both
sides are asked for the dead stones and the score, as a server would ask them.
"""

import shlex
import sys
from collections import Counter
from contextlib import closing

import click

from plyzero.protocol.clients.gtp import GtpProcess

PATIENCE_SECONDS = 600
MOST_MOVES_A_POINT = 3


def play_to_two_passes(black: GtpProcess, white: GtpProcess, size: int) -> int:
    """Gives the number of moves."""
    for side in (black, white):
        for command in (f"boardsize {size}", "clear_board", "komi 7.5"):
            side.send(command)
    mover, other, passes = black, white, 0
    for ply in range(MOST_MOVES_A_POINT * size * size):
        colour = "bw"[ply % 2]
        move = mover.send(f"genmove {colour}").lower()
        other.send(f"play {colour} {move}")
        passes = passes + 1 if move == "pass" else 0
        if passes == 2:
            return ply + 1
        mover, other = other, mover
    raise click.ClickException("a game did not end")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("opponent")
@click.option("--model", default="go")
@click.option("--size", default=9)
@click.option("--games", default=20)
@click.option("--simulations", default=200)
def main(opponent: str, model: str, size: int, games: int, simulations: int) -> None:
    program = [sys.executable, "-P", "-m", "plyzero.cli", "--game", "go", "--model", model]
    program += ["--boardsize", str(size)]
    agreed: Counter[str] = Counter()
    with (
        closing(GtpProcess(program, PATIENCE_SECONDS)) as ours,
        closing(GtpProcess(shlex.split(opponent), PATIENCE_SECONDS)) as theirs,
    ):
        for setting in (f"max_simulations {simulations}", "resign_below 0", "num_threads 1"):
            ours.send(f"param {setting}")
        sides = (ours, theirs)
        for number in range(games):
            moves = play_to_two_passes(sides[number % 2], sides[1 - number % 2], size)
            dead = [set(side.send("final_status_list dead").split()) for side in sides]
            scores = [side.send("final_score") for side in sides]
            agreed["dead stones"] += dead[0] == dead[1]
            agreed["score"] += scores[0] == scores[1]
            agreed["winner"] += scores[0][0] == scores[1][0]
            print(
                f"as {'BW'[number % 2]}, {moves} moves: we count {scores[0]} and they {scores[1]};"
                f" {len(dead[0] ^ dead[1])} stones in dispute",
                flush=True,
            )
    for name, count in agreed.items():
        print(f"the same {name}: {count} of {games}")


if __name__ == "__main__":
    main()

"""How the engine's choices under Hex's swap rule fare when the games are played out.

The games are self-play, so they show whether the choices suit the engine's own play, and not who
wins with best play.
"""

import click
import numpy as np

from plyzero.engine.games import BLACK, Hex
from plyzero.engine.play.session import Decision, Session
from plyzero.engine.position import Position
from plyzero.engine.runtime import configure_jax
from plyzero.engine.search.searcher import Control
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator
from plyzero.selfplay.match.ratings import wilson_interval
from plyzero.selfplay.stream import SelfPlay, SelfPlayConfig


def decision_after(session: Session, *black_moves: int) -> Decision:
    session.new_game(session.game)
    for action in black_moves:
        session.live.play(action, BLACK)
    return session.decide(session.live.position, Control())


def played_out(
    session: Session, start: Position, random_moves: int, games: int
) -> list[tuple[int, bool]]:
    """Each game's first move, and whether Black won."""
    config = SelfPlayConfig(random_moves=random_moves, played_out_share=0)
    records = SelfPlay(start, config, seed=0, limit=games).play_all(session.evaluator)
    return [(record.moves[0].action, record.black_value == 1) for record in records]


def share(wins: list[bool]) -> str:
    low, high = wilson_interval(sum(wins) / len(wins), len(wins))
    return f"{sum(wins)} of {len(wins)} ({low:.0%} to {high:.0%})"


@click.command(help=__doc__)
@click.option("--size", default=11)
@click.option("--model")
@click.option("--simulations", default=1200, help="For each decision.")
@click.option("--games", default=256, help="After random first moves, and after its own.")
def main(size: int, model: str | None, simulations: int, games: int) -> None:
    configure_jax()
    start = Position.start(Hex(size, size))
    settings = Settings(simulations, max_time=0, num_threads=1, allow_swap=True, use_solver=False)
    session = Session(start.game, load_evaluator(model, start.game), settings)

    swaps = [decision_after(session, action) == "swap" for action in start.legal_actions]
    print("It swaps the first moves marked S:")
    for indent, row in enumerate(np.reshape(swaps, (size, size))):
        print(" " * indent, *np.where(row, "S", "."))
    results = played_out(session, start, 1, games)
    print("After a random first move its choice wins", share([swaps[a] == b for a, b in results]))
    print("Always swapping wins", share([black_won for _, black_won in results]))

    opening = int(decision_after(session))
    results = played_out(session, start.play(opening), 0, games)
    print(f"It opens at {start.format(opening)}, and Black wins", share([b for _, b in results]))


if __name__ == "__main__":
    main()

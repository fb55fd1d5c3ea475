"""When players below full strength resign and pass, with the settings that GTP gives Go.

Leads are judged by `b10c128`, or else by our own network.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from plyzero.cli import options
from plyzero.engine.games import Game, make_game
from plyzero.engine.position import Position
from plyzero.engine.scoring.final_count import final_count
from plyzero.engine.search.forecast import forecast_of
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator
from plyzero.protocol.gtp.dialects import GO
from plyzero.selfplay.match.players import RESIGN, EnginePlayer

from .shared import peers
from .shared.tables import Table

GO_PLAYERS = [{"level": 0}, {"rank": "20k"}, {"level": 2}, {"rank": "10k"}, {"level": 7}]
HEX_PLAYERS = [{"level": 1}, {"rank": "1200"}, {"level": 7}]
EAGER = {"resign_below": 0.4}
EVEN = 10  # points


def endings(game: Game, players: list[dict], games: int) -> Iterator[tuple[Position, bool]]:
    """Each game's last position, and whether its mover resigned. A player meets itself."""
    network = load_evaluator(None, game)
    for number in range(games):
        settings = Settings(max_time=0, num_threads=1, seed=number, sampled_moves=4)
        player = EnginePlayer(network, settings.updated(players[number % len(players)]))
        position = Position.start(game)
        while not position.is_over and (action := player.choose(position)) != RESIGN:
            position = position.play(action)
        yield position, not position.is_over


@click.command()
@click.option("--games", type=options.COUNT, default=50, help="For each row.")
@click.option("--go-size", default="9", metavar="SIZE")
@peers.networks("b10c128")
def main(games: int, go_size: str, b10c128: Path | None) -> None:
    go, hex_game = make_game("go", go_size), make_game("hex")
    judge = load_evaluator(b10c128 and str(b10c128), go)
    deficits, unclaimed = [], []
    for end, has_resigned in endings(go, [{**GO.settings, **own} for own in GO_PLAYERS], games):
        if has_resigned:
            deficits.append(-float(forecast_of(end, judge).lead))
        else:
            unclaimed.append(int((final_count(end, judge).area == 0).sum()))
    table = Table("Test", "Games", "Result")
    near = sum(deficit <= EVEN for deficit in deficits)
    table.row(f"Go, {go.size_text}: resigned within {EVEN} points of even", games, near)
    table.row("Resigned further behind", games, len(deficits) - near)
    if unclaimed:
        figures = f"{np.mean(unclaimed):.1f} on average, {max(unclaimed)} at most"
        table.row("Points that count for nobody after two passes", len(unclaimed), figures)
    ends = endings(hex_game, [EAGER | own for own in HEX_PLAYERS], games)
    stones = [end.ply for end, has_resigned in ends if has_resigned]
    earliest = f"{min(stones) / hex_game.num_actions:.1%}" if stones else "None resigned"
    table.row("Hex at `resign_below=0.4`: the emptiest board that was resigned", games, earliest)

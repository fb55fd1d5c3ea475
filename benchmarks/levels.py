"""The rank that each level equals, found as `ranks` calibrates one.

Games of Go are counted by `b10c128`, or else by our own network.
"""

from itertools import count
from pathlib import Path
from unittest.mock import patch

import click

from plyzero.cli import options
from plyzero.engine.games import make_game
from plyzero.engine.play.ranks import TABLE, offered_ranks, skill_at
from plyzero.models.catalogue import load_evaluator

from .ranks import Arena
from .shared import peers
from .shared.tables import Table

FIRST_GUESSES = {0: -5, 1: -3, 2: -2.5, 3: -2, 4: -1.5, 5: -1, 6: -0.5, 7: 3, 8: 5.6, 9: 8.3}


@click.command()
@click.argument("game_name", metavar="GAME", type=click.Choice(list(TABLE)))
@click.argument("levels", nargs=-1, type=click.IntRange(0, max(FIRST_GUESSES)))
@click.option("--games", type=options.COUNT, default=60, help="For each level.")
@peers.networks("b10c128")
@options.match_seed
def main(
    game_name: str, levels: tuple[int, ...], games: int, b10c128: Path | None, seed: int
) -> None:
    game = make_game(game_name)
    judge = load_evaluator(str(b10c128 or game_name), game) if game.territory else None
    arena, ranks = Arena(game, game_name, {}, count(1000 * seed), judge), offered_ranks(game)
    skills = {rank: skill_at(game, rank) for rank in ranks}
    table = Table("Game", "Level", "Skill", "Nearest rank")
    for level in levels or FIRST_GUESSES:
        with patch.dict(TABLE[game_name], {ranks[0]: FIRST_GUESSES[level]}):
            arena.settle(ranks[0], arena.results(f"rank={ranks[0]}", f"level={level}"), 0.5, games)
            skill = TABLE[game_name][ranks[0]]
        nearest = min(ranks, key=lambda rank: abs(skills[rank] - skill))
        beyond = "below " * (skill < skills[ranks[0]]) + "above " * (skill > skills[ranks[-1]])
        table.row(game_name, level, skill, beyond + nearest)

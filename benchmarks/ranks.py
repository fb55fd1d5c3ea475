"""Each rank against the player that defines it. With --write it first calibrates the ranks anew.

A rank is defined by another program, or by one of our ranks that is: in Go through handicap stones,
and elsewhere through the score that their ratings predict. To calibrate one, its skill goes down
after a win and up after a loss, by ever smaller steps. The games of the table are fresh ones.
"""

import importlib.util
import json
import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import click

from plyzero.cli import options
from plyzero.cli.player_specs import parse_player_specs
from plyzero.engine.games import Game, make_game
from plyzero.engine.play.ranks import TABLE, TABLE_FILE, skill_at
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluator
from plyzero.engine.settings import Settings
from plyzero.engine.support.grades import Grade
from plyzero.models.catalogue import load_evaluator
from plyzero.selfplay.match.players import Player
from plyzero.selfplay.match.ratings import ELO_PER_LOGIT, wilson_interval

from .shared import peers
from .shared.katrain_player import KaTrainPlayer
from .shared.quick_games import black_result, even_opening, with_handicap
from .shared.tables import Table


class Peer(NamedTuple):
    name: str
    option: str
    player: str = ""  # as `plyzero match` takes it, with {} for the program


def stockfish(elo: int) -> Peer:
    """It chooses at a depth of 7 at most here, which these nodes reach."""
    player = f"uci:{{}},UCI_LimitStrength=true,UCI_Elo={elo},nodes=10000"
    return Peer(f"Stockfish at {elo}", "stockfish", player)


MOHEX = "{} --use-logfile 0 --quiet --config " + str(Path(__file__).with_name("mohex-1000.htp"))
# Each rank's opponent, in the order of calibration.
OPPONENTS: dict[str, dict[str, Peer | str]] = {
    "go": {
        **{rank: Peer(f"KaTrain at {rank}", "b10c128") for rank in ("15k", "8k", "2k")},
        **{"20k": "15k", "25k": "20k", "2d": "2k"},
    },
    "chess": {
        **{str(elo): stockfish(elo) for elo in (1400, 1700, 2000)},
        **{"1200": "1400", "1000": "1200", "800": "1000"},
    },
    "hex": {
        "1800": Peer("MoHex at 1,000 simulations", "mohex", MOHEX),
        **{str(low): str(high) for high, low in pairwise(range(1800, 599, -200))},
        **{str(high): str(low) for low, high in pairwise(range(1800, 2201, 200))},
    },
    "gomoku": {
        "1600": Peer("Rapfi at 1,000 nodes", "rapfi", "gomocup:{},nodes=1000"),
        **{str(low): str(high) for high, low in pairwise(range(1600, 599, -200))},
        **{str(high): str(low) for low, high in pairwise(range(1600, 2001, 200))},
    },
}
OPENING_PLIES = {"hex": 2, "gomoku": 4}  # the first move is worth too much there
FIRST_STEP, GAMES_TO_HALVE_IT = 1.0, 6  # in skill, for a whole point more than is due
POINTS_A_LOGIT = 15  # a lead in Go says more than a win does


@dataclass
class Arena:
    game: Game
    model: str
    found: dict[str, str | Path | None]  # the peers, by their options
    seeds: Iterator[int]
    judge: Evaluator | None

    def results(self, ours: str, opponent: Peer | str, stones: int = 0) -> Iterator[float]:
        """Ours, without end. It takes handicap `stones`, or gives them if they are below zero."""
        with ExitStack() as stack:
            players = [self._own(ours, stack), self._opponent(opponent, stack)]
            opener, network = self._own("level=0", stack), load_evaluator(self.model, self.game)
            start = with_handicap(self.game, abs(stones)) if stones else Position.start(self.game)
            for number in count():
                if (plies := OPENING_PLIES.get(self.game.name)) and number % 2 == 0:
                    start = even_opening(self.game, plies, opener, network)
                sign = int(math.copysign(1, stones or (-1) ** number))
                yield sign * black_result(players[::sign], start, self.judge)

    def against(self, rank: str, opponent: Peer | str) -> tuple[Iterator[float], float]:
        """The rank's results, and the score that it is due."""
        if isinstance(opponent, Peer):
            return self.results(f"rank={rank}", opponent), 0.5
        gap = Grade.parse(opponent).value - Grade.parse(rank).value
        if self.game.territory:
            return self.results(f"rank={rank}", f"rank={opponent}", int(gap)), 0.5
        return self.results(f"rank={rank}", f"rank={opponent}"), _logistic(-gap / ELO_PER_LOGIT)

    def settle(self, name: str, results: Iterator[float], due: float, games: int) -> None:
        """Moves that entry of the table, which its player reads anew for each move."""
        for number, result in enumerate(islice(results, games)):
            score = _logistic(result / POINTS_A_LOGIT) if self.judge else _points(result)
            step = FIRST_STEP * GAMES_TO_HALVE_IT / (GAMES_TO_HALVE_IT + number)
            TABLE[self.game.name][name] -= step * (score - due)

    def _own(self, strength: str, stack: ExitStack) -> Player:
        return self._started(f"{self.model},{strength},max_simulations=100000", stack)

    def _opponent(self, opponent: Peer | str, stack: ExitStack) -> Player:
        if not isinstance(opponent, Peer):
            return self._own(opponent, stack)
        if opponent.player:
            return self._started(opponent.player.format(self.found[opponent.option]), stack)
        kyu = 1 - Grade.parse(opponent.name.split()[-1]).value
        return KaTrainPlayer(self.judge, kyu, next(self.seeds))

    def _started(self, word: str, stack: ExitStack) -> Player:
        settings = Settings(max_time=0, num_threads=1, seed=next(self.seeds))
        return parse_player_specs([word], self.game, settings)[0].started(0, self.game, stack)


def _logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def _points(result: float) -> float:
    return 0.5 + (result > 0) / 2 - (result < 0) / 2


def write_table(family: str) -> None:
    """Only that game's part, so that several may be calibrated at once."""
    skills = {rank: round(skill, 2) for rank, skill in TABLE[family].items()}
    for (low, weaker), (high, stronger) in pairwise(skills.items()):
        if weaker >= stronger:
            click.echo(f"{family} {high} is not above {low}: play more games", err=True)
    tables = json.loads(TABLE_FILE.read_text()) | {family: skills}
    TABLE_FILE.write_text(json.dumps(tables, indent=2) + "\n")


def score_text(results: list[float]) -> str:
    score = sum(map(_points, results)) / len(results)
    low, high = wilson_interval(score, len(results))
    return f"{score:.0%} ({low:.0%} to {high:.0%})"


@click.command()
@click.argument("game_name", metavar="GAME", type=click.Choice(list(OPPONENTS)))
@click.argument("ranks", nargs=-1)
@click.option("--games", type=click.IntRange(0), default=200, help="For each row.")
@click.option("--write", metavar="GAMES", type=options.COUNT, help="Calibrate each in so many.")
@click.option("--model", help="Our network.  [default: the shipped one]")
@peers.networks("b10c128")
@peers.programs("stockfish", "mohex", "rapfi")
@options.match_seed
def main(
    game_name: str,
    ranks: tuple[str, ...],
    games: int,
    write: int | None,
    model: str | None,
    seed: int,
    **found: str | Path | None,
) -> None:
    game, opponents = make_game(game_name), OPPONENTS[game_name]
    if unknown := {*ranks} - {*opponents}:
        raise click.UsageError(f"{unknown.pop()} is none of {', '.join(opponents)}")
    network = found["b10c128"]
    if game.territory and not peers.at_hand("all ranks of Go", b10c128=network):
        return
    if game.territory and not importlib.util.find_spec("katrain"):
        raise click.UsageError("the ranks of Go need KaTrain: pip install katrain")
    judge = load_evaluator(str(network), game) if game.territory else None
    arena = Arena(game, model or game_name, found, count(1000 * seed), judge)
    if write:
        in_order = sorted(opponents, key=Grade.parse)
        TABLE[game_name] = {rank: skill_at(game, rank) for rank in in_order}
    table = Table("Game", "Our rank", "Skill", "Opponent", "Score due", "Games", "Score")
    for rank in ranks or opponents:
        name = opponent = opponents[rank]
        if isinstance(opponent, Peer):
            name = opponent.name
            if not peers.at_hand(name, **{opponent.option: found[opponent.option]}):
                continue
        results, due = arena.against(rank, opponent)
        if write:
            arena.settle(rank, results, due, write)
            write_table(game_name)
        score = score_text([*islice(results, games)]) if games else None
        results.close()
        table.row(game_name, rank, skill_at(game, rank), name, f"{due:.0%}", games, score)

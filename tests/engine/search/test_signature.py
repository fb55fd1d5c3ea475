"""Fixed searches, so that a change of behaviour shows as a diff of `signatures/`.

After one that is meant, delete the files that differ and run this twice.
"""

from dataclasses import dataclass
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.search.searcher import Searcher
from plyzero.selfplay.bench.signature import MOVES, SEARCH, SELF_PLAY
from plyzero.selfplay.play.stream import SelfPlay

PINNED = Path(__file__).with_name("signatures")


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Exact:
    """Arbitrary opinions in whole 4,096ths, which no processor rounds as it would a network's."""

    def __call__(self, game, states, key):
        def opinion(state):
            places = jnp.arange(1, game.num_actions + 1, dtype=jnp.uint32)
            seed = jnp.sum(game.legal(state) * places**3)
            bits = jax.random.bits(jax.random.key(seed), (3, game.num_actions))
            return (bits >> 19) / 4096 - 1

        draws = jax.vmap(opinion)(states)
        return Evaluation(4 * draws[:, 0], draws[:, 1, 0] / 2, draws[:, 2] / 4)


def check(name, lines):
    path, text = PINNED / f"{name}.txt", "".join(f"{line}\n" for line in lines)
    if not path.exists():
        path.write_text(text)
        pytest.fail(f"{path.name} was missing, and has been written")
    assert text == path.read_text()


@pytest.mark.parametrize(("name", "size"), [("hex", 5), ("go", 5), ("gomoku", 7)])
def test_searches_that_keep_their_tree(name, size):
    searcher, position, lines = Searcher(), Position.start(make_game(name, size)), []
    for _ in range(MOVES):
        report = searcher.search(position, Exact(), SEARCH)
        visited = [move for move in report.candidates if move.visits]
        lines.append(" ".join(f"{position.format(m.action)}:{m.visits}" for m in visited))
        position = position.play(report.best.action)
    check(name, lines)


def test_games_of_self_play():
    start = Position.start(make_game("hex", 5))
    stream = SelfPlay(start, SELF_PLAY, seed=0, limit=SELF_PLAY.parallel_games)
    games = stream.play_all(Exact())
    check("self-play", [" ".join(start.format(m.action) for m in game.moves) for game in games])

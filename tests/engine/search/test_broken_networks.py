"""A number that is not finite is an error wherever it turns up, and never a hang or a move."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import SMALL_BOARD

from plyzero.engine.errors import InputError
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.search.forecast import forecast_of
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_model
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

START = Position.start(SMALL_BOARD)
SETTINGS = Settings(60, max_time=0, early_stop=False, max_memory=5_000_000, num_threads=1)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Overflowing:
    numbers: np.ndarray  # its logits, value and q
    stones: np.ndarray  # from so many on

    def __call__(self, game, states, key):
        is_late = jnp.count_nonzero(states.labels, -1) >= self.stones
        logit, value, q = jnp.where(is_late, self.numbers[:, None], 0)
        each_move = jnp.zeros(game.num_actions)
        return Evaluation(logit[:, None] + each_move, value, q[:, None] + each_move)


def overflowing(head, number, stones):
    return Overflowing(np.where(np.arange(3) == head, number, 0).astype("f4"), np.int32(stones))


@pytest.mark.parametrize("number", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("head", range(3))
def test_every_use_of_the_network_refuses(head, number):
    searcher, at_once = Searcher(), overflowing(head, number, 0)
    config = SelfPlayConfig(simulations=4, parallel_games=2)
    uses = [
        lambda: searcher.search(START, at_once, SETTINGS),
        lambda: searcher.search(START, at_once, replace(SETTINGS, max_simulations=1)),
        lambda: searcher.search(START, overflowing(head, number, 2), SETTINGS),
        lambda: raw_evaluation_of(START, at_once),
        lambda: list(SelfPlay(START, config, 0, limit=2).play_all(overflowing(head, number, 4))),
    ]
    for use in uses + [lambda: forecast_of(START, at_once)] * (head < 2):
        with pytest.raises(InputError, match="not finite"):
            use()
    assert searcher.search(START, overflowing(head, 0, 0), SETTINGS).simulations == 60


def test_weights_that_overflow_get_one_line_of_error_over_gtp(tmp_path):
    shipped = load_model("hex", SMALL_BOARD)
    params = jax.tree.map(lambda array: 30 * array, shipped.params)
    replace(shipped, params=params).save(path := tmp_path / "large.safetensors")
    server = Server(lambda: Engine("hex", "4", str(path), Settings(60, max_time=0)), print)
    for command in ("genmove b", "kata-raw-nn 0"):
        succeeded, text = server.execute(parse_request(command))
        assert not succeeded and "not finite" in text and "\n" not in text

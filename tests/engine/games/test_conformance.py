from dataclasses import dataclass

import pytest
from support.toy_games import Noughts, NoughtsWithBonus

from plyzero.engine.games import GAMES, Hex, make_game
from plyzero.engine.games.conformance import ConformanceError, check_game


@pytest.mark.parametrize(
    "game",
    [*map(make_game, GAMES), Hex(1, 1), Hex(5, 2), Noughts(3, 3), NoughtsWithBonus(3, 3)],
    ids=repr,
)
def test_game_conforms(game):
    check_game(game, games=4)


def test_a_wrong_symmetry_is_named():
    @dataclass(frozen=True)
    class ForgetsItsEdges(Hex):
        def transform(self, state, symmetry):
            turned = super().transform(state, symmetry)
            return turned._replace(labels=(abs(turned.labels) > 0) * turned.labels.clip(-1, 1))

    with pytest.raises(ConformanceError, match="symmetry"):
        check_game(ForgetsItsEdges(3, 3), games=4)

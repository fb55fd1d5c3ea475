"""The games that KataGo's networks play."""

from ...engine.errors import InputError
from ...engine.games import Game
from . import go_inputs, hex_inputs
from .inputs import GameInputs

GAMES = (go_inputs.INPUTS, hex_inputs.INPUTS)


def inputs_for(game: Game) -> GameInputs:
    for each in GAMES:
        if isinstance(game, each.game):
            return each
    names = " or ".join(each.game.name for each in GAMES)
    raise InputError(f"KataGo's networks play {names}, not {game.name}")

"""Games to measure on, which nothing was tuned to."""

from functools import cache

import numpy as np

from plyzero.engine.games import Game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluator
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.models.catalogue import load_evaluator, shipped_names

SHARPNESS = 2  # the power of the policy


@cache
def _shipped(game: Game) -> Evaluator:
    return load_evaluator(None, game, "cpu")


@cache
def sampled_game(game: Game, plies: int, seed: int = 0, is_random: bool = False) -> list[Position]:
    """Each position of a game by the shipped network's policy, or of random moves if none ships.

    Nobody passes, resigns or wins, so it is shorter only if no other move is left.
    """
    line, lots = [Position.start(game)], np.random.default_rng(seed)
    is_random = is_random or game.family not in shipped_names(game)
    while len(line) <= plies:
        actions = np.array([a for a in line[-1].legal_actions if a != game.pass_action], int)
        keenness = lots.gumbel(size=len(actions))
        if not is_random:
            priors = raw_evaluation_of(line[-1], _shipped(game)).priors[actions]
            keenness += SHARPNESS * np.log(priors + 1e-30)
        after = (line[-1].play(int(action)) for action in actions[np.argsort(-keenness)])
        if (chosen := next((each for each in after if not each.is_over), None)) is None:
            break
        line.append(chosen)
    return line


def sampled_positions(game: Game, count: int) -> list[Position]:
    """Spread over games of two moves for every three cells."""
    plies, found, seed = 2 * game.width * game.height // 3, [], 0
    while len(found) < count:
        found += sampled_game(game, plies, seed)
        seed += 1
    return [found[number * len(found) // count] for number in range(count)]


def after(game: Game, words: list[str]) -> Position:
    position = Position.start(game)
    for word in words:
        position = position.play_text(word)
    return position

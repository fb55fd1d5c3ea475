"""A network's outputs in the layout of KataGo's `kata-raw-nn`."""

import numpy as np

from ...engine.errors import InputError
from ...engine.games import WHITE, Game, colour_sign
from ...engine.position import Position
from ...engine.search.evaluators import Evaluator
from ...engine.search.forecast import exactly, forecast_of

SYMMETRIES = range(8)


def raw_nn_text(
    position: Position, evaluator: Evaluator, symmetry: int, is_human: bool = False
) -> str:
    game, cells = position.game, position.game.width * position.game.height
    if game.num_actions != cells + (game.pass_action is not None):
        raise InputError(f"kata-raw-nn needs a game with one move for each cell, not {game.name}")
    found = forecast_of(position, exactly(evaluator), _own_symmetry(game, symmetry))
    legal, sign = position.legal_actions, -colour_sign(position.to_play)
    logits = np.append(np.full(game.num_actions, np.nan), found.pass_logit)
    logits[legal] = np.asarray(found.logits)[legal]
    with np.errstate(invalid="ignore"):  # a full board may have no move at all
        weights = np.exp(logits - np.nanmax(logits))
        policy = weights / np.nansum(weights)
    win, loss = (found.win, found.loss) if position.to_play == WHITE else (found.loss, found.win)

    def board(values: np.ndarray, form: str) -> list[str]:
        rows = values[:cells].reshape(game.height, game.width)
        return [" ".join(format(value, form) for value in row) for row in rows]

    scores = {"whiteScore": sign * found.score, "whiteScoreSq": found.score_square}
    if not is_human:
        scores = {
            "whiteLead": sign * found.lead,
            "whiteScoreSelfplay": sign * found.score,
            "whiteScoreSelfplaySq": found.score_square,
            "varTimeLeft": found.time_left,
        }
    lines = [
        f"symmetry {symmetry}",
        f"whiteWin {win:.6f}",
        f"whiteLoss {loss:.6f}",
        f"noResult {found.no_result:.6f}",
        *(f"{key} {value:.3f}" for key, value in scores.items()),
        f"shorttermWinlossError {found.value_error:.3f}",
        f"shorttermScoreError {found.score_error:.3f}",
        "policy",
        *board(policy, "8.6F"),
        f"policyPass {policy[cells]:.6F}",
        "whiteOwnership",
        *board(sign * np.asarray(found.ownership), "10.7f"),
    ]
    return "\n".join(lines)


def _own_symmetry(game: Game, symmetry: int) -> int:
    """The game's that is KataGo's. One that the game lacks loses its transposition, and failing
    that is the half turn or none."""
    grid = np.arange(game.width * game.height).reshape(game.height, game.width)
    flipped = grid[:: -1 if symmetry & 1 else 1, :: -1 if symmetry & 2 else 1]
    is_transposed = symmetry & 4 and game.width == game.height
    views = [flipped.T] * bool(is_transposed) + [flipped] + [grid[::-1, ::-1]] * bool(symmetry & 2)
    known = game.symmetries()[:, : grid.size].tolist()
    orders = (view.ravel().tolist() for view in views)
    return next((known.index(order) for order in orders if order in known), 0)

"""The second network of `-human-model`, which says what people would play."""

import logging
from collections.abc import Collection

import numpy as np

from ..engine.games import Game
from ..engine.search.evaluators import Evaluator, hints_of
from ..engine.search.report import Report
from ..engine.settings import NO_PROFILE, Settings
from ..models.catalogue import load_weights
from .katago_config import Options, name_once

log = logging.getLogger(__name__)

COLDEST = 1e-4


def load_human(name: str | None, game: Game) -> Evaluator | None:
    """It looks only at the root, so no time goes into making it fast."""
    if not name or not game.territory:
        name_once(["-human-model"] * bool(name))
        return None
    human = load_weights(name, game).evaluator()
    if not _takes_profile(human, game):
        log.warning(f"{name} was not trained on people's ranks; is it meant for -human-model?")
    return human


def human_in_use(human: Evaluator | None, game: Game, settings: Settings) -> Evaluator | None:
    """As in KataGo, it waits for a profile."""
    if not human or not game.territory:
        return None
    return None if settings.human_profile == NO_PROFILE and _takes_profile(human, game) else human


def without_input(
    settings: Settings, evaluator: Evaluator, human: Evaluator | None, game: Game
) -> list[str]:
    """A sentence for each of the settings that none of the networks has an input for."""
    networks = filter(None, (evaluator, human_in_use(human, game, settings)))
    found = []
    if settings.playout_advantage and "playout_advantage" not in hints_of(evaluator, game).heeds:
        found.append("playoutDoublingAdvantage has no effect: it needs a Go network of KataGo's")
    is_taken = any(_takes_profile(each, game) for each in networks)
    if settings.human_profile != NO_PROFILE and not is_taken:
        found.append("humanSLProfile has no effect: it needs KataGo's human network, -human-model")
    return found


def human_chances(
    report: Report, chosen: int, priors: np.ndarray, permitted: Collection[int], options: Options
) -> np.ndarray:
    """[num_actions] of being played: the search's visits blended with the human network's
    `priors`. The search itself has `chosen` a move."""
    game, actions = report.position.game, np.arange(len(priors))
    is_open = np.isin(actions, list(permitted))
    if options.humanSLChosenMoveIgnorePass:
        is_open &= (actions == game.pass_action) == (chosen == game.pass_action)
    tried = {move.action: move.utility for move in report.candidates if move.visits}
    utilities = np.full(len(priors), np.mean([*tried.values()] or 0.0))
    utilities[list(tried)] = list(tried.values())
    logits = np.log(priors + 1e-30) + utilities / options.humanSLChosenMovePiklLambda
    searched = np.zeros(len(priors))
    searched[[move.action for move in report.candidates]] = [m.share for m in report.candidates]
    searched[chosen] += 1e-9
    human, searched = _shares(np.where(is_open, logits, -np.inf)), searched * is_open
    share = options.humanSLChosenMoveProp
    return _tempered(share * human + (1 - share) * searched / searched.sum(), report, options)


def _tempered(chances: np.ndarray, report: Report, options: Options) -> np.ndarray:
    game, late = report.position.game, options.chosenMoveTemperature
    turns = report.position.ply * 19 / (game.width * game.height) ** 0.5
    fading = 0.5 ** (turns / options.chosenMoveTemperatureHalflife)
    temperature = max(late + (options.chosenMoveTemperatureEarly - late) * fading, COLDEST)
    with np.errstate(divide="ignore"):
        logs = np.log(chances)
    edge = min(np.log(options.chosenMoveTemperatureOnlyBelowProb + 1e-50), logs.max())
    return _shares(np.where(logs > edge, logs, edge + (logs - edge) / temperature))


def _shares(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def _takes_profile(evaluator: Evaluator, game: Game) -> bool:
    return "human_profile" in hints_of(evaluator, game).heeds

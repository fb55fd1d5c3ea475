"""Searches one position of a query, and words what it finds."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...engine.games import colour_sign
from ...engine.play.pass_resign import as_searched, passing_of
from ...engine.position import Position
from ...engine.search.blends import conditioned
from ...engine.search.evaluators import Evaluator
from ...engine.search.fitting import with_fitting_tree
from ...engine.search.forecast import Forecast, Forecaster, exactly, forecast_of, priors_of
from ...engine.search.mates import with_shortest_mate
from ...engine.search.report import Candidate, Report
from ...engine.search.scores import Scores, bonus_of
from ...engine.search.searcher import Control, Searcher
from ..katago_figures import Figures, move_figures, root_figures, value_figures, win_rate
from ..katago_human import human_in_use
from .queries import Query

DECIMALS = 6
LIKELY_PASS = 0.01  # from this prior on, it is worth asking whether the game is finished


class Analysis:
    def __init__(
        self, query: Query, turn: int, evaluator: Evaluator, human: Evaluator | None = None
    ) -> None:
        self._query, self._turn, self._evaluator = query, turn, evaluator
        self._position = as_searched(query.positions[turn], query.settings)
        self._game, self._sign = self._position.game, query.options.sign_for(self._position.to_play)
        self._settings = query.settings_for(self._position)
        self._human_network = human_in_use(human, self._game, self._settings)

    def run(
        self, searcher: Searcher, stopped: Callable[[], bool], send: Callable[[Figures], None]
    ) -> Figures:
        """Gives the final reply, and sends any earlier ones."""
        query, position = self._query, self._position
        avoided, mover = query.avoided(position), position.to_play
        has_no_move = position.is_over or avoided[mover, position.legal_actions].all()
        if has_no_move or query.settings.max_simulations == 1:
            return self._reply(None, is_final=True)
        due = time.perf_counter() + query.first_report

        def watch(report: Report) -> None:
            nonlocal due
            if time.perf_counter() >= due:
                send(self._reply(report, is_final=False))
                due = time.perf_counter() + query.report_every

        every = min(query.first_report, query.report_every)
        control = Control(stopped, watch if every < math.inf else None, every / 4)
        control = replace(control, measures_ownership=any("Ownership" in f for f in query.flags))
        must_move = any(each.allows and each.colour == mover for each in query.restrictions)
        control = control.avoiding(avoided, mover, must_move)
        settings = with_fitting_tree(self._game, self._settings)
        report = searcher.search(position, self._evaluator, settings, control)
        if not query.settings.max_time:
            report = with_shortest_mate(report, control)
        return self._reply(report, is_final=True)

    def _reply(self, report: Report | None, is_final: bool) -> Figures:
        flags, moves = self._query.flags, self._listed(report) if report else []
        reply = {
            "id": self._query.id,
            "isDuringSearch": not is_final,
            "turnNumber": self._turn,
            "moveInfos": self._move_infos(report, moves) if report else [],
            "rootInfo": self._root_info(report),
        }
        if "includePolicy" in flags:
            reply["policy"] = _rounded(self._policy)
            if self._human:
                reply["humanPolicy"] = _rounded(self._human_policy)
        return reply | self._ownership(report, -1, "includeOwnership")

    def _listed(self, report: Report) -> list[Candidate]:
        """People pass with dead stones on the board, which the search's own count cannot see."""
        moves = [move for move in report.candidates if move.visits]
        moves = moves or [report.best._replace(value=report.value)]
        if (passing := self._due_pass) is None:
            return moves
        finish = Candidate(
            passing, self._policy[passing], moves[0].visits, report.value, 1, False, (passing,)
        )
        return [finish, *(move for move in moves if move.action != passing)]

    def _move_infos(self, report: Report, moves: list[Candidate]) -> list[Figures]:
        flags, by_name = self._query.flags, {self._position.format(m.action): m for m in moves}
        infos = move_figures(report, moves, self._sign, self._query.options.analysisPVLen)
        for info in infos:
            weights = ("weight", "edgeWeight", "playSelectionValue")
            info |= {"edgeVisits": info["visits"]} | dict.fromkeys(weights, float(info["visits"]))
            line_visits = info.pop("pvVisits")
            if "includePVVisits" in flags:
                info["pvVisits"] = info["pvEdgeVisits"] = line_visits
            if "includeNoResultValue" not in flags:
                del info["noResultValue"]
            if move := by_name.get(info["move"]):
                info |= self._ownership(report, move.action, "includeMovesOwnership")
                if self._human:
                    info["humanPrior"] = float(self._human_policy[move.action])
        return infos

    def _ownership(self, report: Report | None, row: int, flag: str) -> Figures:
        figures, measured = {}, report.ownership if report else None
        if flag in self._query.flags:
            mean = measured.mean[row] if measured else np.asarray(self._raw.ownership)
            figures["ownership"] = _rounded(self._sign * mean)
        if flag + "Stdev" in self._query.flags:
            deviation = measured.deviation[row] if measured else np.zeros(len(self._raw.ownership))
            figures["ownershipStdev"] = _rounded(deviation)
        return figures

    def _root_info(self, report: Report | None) -> Figures:
        raw, position, scores = self._raw, self._position, None
        value = float(raw.win - raw.loss)
        if position.is_over:
            value = colour_sign(position.to_play) * position.black_value
        if self._game.territory:
            points = float(raw.score), float(raw.score_square)
            bonus = float(bonus_of(self._game, value, *points, np))
            scores = Scores(bonus, float(raw.lead), *points, float(raw.no_result))
        info = first = value_figures(value, scores, self._sign)
        if report:
            info = root_figures(report, self._sign, scores)
        visits = report.simulations if report else 1
        return info | {
            "visits": visits,
            "weight": float(visits),
            "currentPlayer": "BW"[position.to_play],
            **self._hashes,
            "rawWinrate": win_rate(self._sign * value),
            "rawLead": first["scoreLead"],
            "rawScoreSelfplay": first["scoreSelfplay"],
            "rawScoreSelfplayStdev": first["scoreStdev"],
            "rawNoResultProb": float(raw.no_result),
            "rawStWrError": float(raw.value_error) / 2,
            "rawStScoreError": float(raw.score_error),
            "rawVarTimeLeft": float(raw.time_left),
            **(self._human_info(self._human) if self._human else {}),
        }

    def _human_info(self, found: Forecast) -> Figures:
        return {
            "humanWinrate": win_rate(self._sign * float(found.win - found.loss)),
            "humanScoreMean": self._sign * float(found.score),
            "humanScoreStdev": math.sqrt(max(found.score_square - found.score**2, 0)),
            "humanStWrError": float(found.value_error) / 2,
            "humanStScoreError": float(found.score_error),
        }

    @cached_property
    def _raw(self) -> Forecast:
        return self._forecast(self._evaluator)

    @cached_property
    def _human(self) -> Forecast | None:
        return self._forecast(self._human_network) if self._human_network else None

    def _forecast(self, network: Evaluator) -> Forecast:
        options, position = self._query.options, self._position
        if isinstance(network, Forecaster):
            position = position.without_last_moves() if options.ignorePreRootHistory else position
            network = conditioned(network, self._settings)
        return forecast_of(position, exactly(network), None if options.nnRandomize else 0)

    @cached_property
    def _policy(self) -> np.ndarray:
        return self._policy_of(self._raw)

    @cached_property
    def _human_policy(self) -> np.ndarray:
        assert self._human
        return self._policy_of(self._human)

    def _policy_of(self, forecast: Forecast) -> np.ndarray:
        """-1 for an illegal move. On a board with one move a cell, a pass comes last."""
        game, legal = self._game, self._position.legal_actions
        policy = np.full(game.num_actions + (game.num_actions == game.width * game.height), -1.0)
        policy[legal] = priors_of(self._position, forecast)[legal]
        return policy

    @cached_property
    def _due_pass(self) -> int | None:
        position, passing = self._position, self._game.pass_action
        if passing is None or self._query.avoided(position)[position.to_play, passing]:
            return None
        if position.last_action != passing and self._policy[passing] < LIKELY_PASS:
            return None
        return passing_of(position, self._evaluator, self._query.settings).due

    @cached_property
    def _hashes(self) -> dict[str, str]:
        views = _views_of(self._position)
        keys = [hashlib.blake2b(view, digest_size=16).hexdigest().upper() for view in views]
        return {"thisHash": keys[0], "symHash": min(keys)}


def _views_of(position: Position) -> list[bytes]:
    """The board, the side to move and the legal moves, under each symmetry."""
    game, stones = position.game, position.game.stones(position.state)
    if stones is None or not 0 <= game.num_actions - stones.size <= 1:
        return [position.digest().encode()]
    codes = np.zeros(game.num_actions, np.int8)
    codes[: stones.size] = 2 * stones.ravel()
    codes[position.legal_actions] += 1
    heading = f"{game.size_text} {position.to_play}".encode()
    return [heading + codes[order].tobytes() for order in game.symmetries()]


def _rounded(numbers: np.ndarray) -> list[float]:
    return np.round(numbers.astype(float), DECIMALS).tolist()

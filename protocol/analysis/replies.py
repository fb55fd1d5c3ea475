"""Searches one position of a query, and words what it finds."""

import hashlib
import math
import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...engine.games import colour_sign
from ...engine.play.pass_resign import as_searched, pass_resign_of
from ...engine.position import Position
from ...engine.search.evaluators import Evaluator
from ...engine.search.fitting import with_fitting_tree
from ...engine.search.forecast import Forecast, Forecaster, exactly, forecast_of
from ...engine.search.mates import with_shortest_mate
from ...engine.search.report import Candidate, Report
from ...engine.search.scores import Scores, bonus_of
from ...engine.search.searcher import Control, Searcher
from ..katago_figures import Figures, move_figures, value_figures, win_rate
from .queries import Query

DECIMALS = 6
LIKELY_PASS = 0.01  # from this prior on, it is worth asking whether the game is finished


class Analysis:
    def __init__(self, query: Query, turn: int, evaluator: Evaluator) -> None:
        self._query, self._turn, self._evaluator = query, turn, evaluator
        self._position = as_searched(query.positions[turn], query.settings)
        self._game, self._sign = self._position.game, query.options.sign_for(self._position.to_play)
        self._ownerships: dict[int, np.ndarray] = {}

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
        must_move = any(each.allows and each.colour == mover for each in query.restrictions)
        control = control.avoiding(avoided, mover, must_move)
        settings = with_fitting_tree(self._game, query.settings)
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
        if "includeOwnership" in flags:
            reply["ownership"] = _rounded(self._sign * np.asarray(self._raw.ownership))
        if "includeOwnershipStdev" in flags:
            looks = np.array([self._raw.ownership, *map(self._ownership_after, moves)])
            weights = [1, *(move.visits for move in moves)]
            squares = (looks - np.average(looks, 0, weights)) ** 2
            reply["ownershipStdev"] = _rounded(np.sqrt(np.average(squares, 0, weights)))
        return reply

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
            if (move := by_name.get(info["move"])) and "includeMovesOwnership" in flags:
                info["ownership"] = _rounded(self._sign * self._ownership_after(move))
            if move and "includeMovesOwnershipStdev" in flags:
                change = self._ownership_after(move) - np.asarray(self._raw.ownership)
                info["ownershipStdev"] = _rounded(np.abs(change) / 2)
        return infos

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
            info = value_figures(report.value_with_swap, report.best.scores or scores, self._sign)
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
        }

    @cached_property
    def _raw(self) -> Forecast:
        options, position = self._query.options, self._position
        if options.ignorePreRootHistory and isinstance(self._evaluator, Forecaster):
            position = position.without_last_moves()
        return forecast_of(position, exactly(self._evaluator), None if options.nnRandomize else 0)

    @cached_property
    def _policy(self) -> np.ndarray:
        """-1 for an illegal move. On a board with one move a cell, a pass comes last."""
        game, legal = self._game, self._position.legal_actions
        policy = np.full(game.num_actions + (game.num_actions == game.width * game.height), -1.0)
        logits = np.asarray(self._raw.logits, float)[legal]
        weights = np.exp(logits - np.max(logits, initial=-np.inf))
        policy[legal] = weights / (weights.sum() or 1)
        return policy

    @cached_property
    def _due_pass(self) -> int | None:
        position, passing = self._position, self._game.pass_action
        if passing is None or self._query.avoided(position)[position.to_play, passing]:
            return None
        if position.last_action != passing and self._policy[passing] < LIKELY_PASS:
            return None
        return pass_resign_of(position, self._evaluator, self._query.settings).due

    @cached_property
    def _hashes(self) -> dict[str, str]:
        views = _views_of(self._position)
        keys = [hashlib.blake2b(view, digest_size=16).hexdigest().upper() for view in views]
        return {"thisHash": keys[0], "symHash": min(keys)}

    def _ownership_after(self, move: Candidate) -> np.ndarray:
        """The mover's, at one look."""
        if not self._game.territory:
            return np.asarray(self._raw.ownership)
        if move.action not in self._ownerships:
            after = self._position.play(move.action).reopened()
            sign = colour_sign(after.to_play) * colour_sign(self._position.to_play)
            found = forecast_of(after, self._evaluator, None).ownership
            self._ownerships[move.action] = sign * np.asarray(found)
        return self._ownerships[move.action]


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

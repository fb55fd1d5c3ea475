"""Boards, searches and records as JSON. Win rates are the mover's unless they are named Black's."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.errors import InputError
from ...engine.games import colour_sign
from ...engine.play.live_game import LiveGame
from ...engine.play.verdict import Verdict
from ...engine.position import Position
from ...engine.records.record import GameRecord
from ...engine.search.raw_evaluation import RawEvaluation
from ...engine.search.report import Report
from .study import Study

View = dict[str, Any]

SHOWN_ROWS, SHOWN_LINES = 5, 6
LONGEST_LINE = 12
SMALLEST_SHARE = 0.005
SWAP_VIEW: View = {"move": "swap", "cell": None}


def move_view(position: Position, action: int) -> View:
    return {"move": position.format(action), "cell": position.game.cell_of(position.state, action)}


def board_view(live: LiveGame) -> View:
    position, game, verdict = live.position, live.game, live.verdict
    stones = game.stones(position.state)
    owners = verdict.owners if verdict else None
    legal = set(() if position.is_over else position.legal_actions)
    return {
        "style": "text" if stones is None else game.board_style,
        "columns": game.column_names(),
        "rows": game.row_names(),
        "stones": None if stones is None else stones.tolist(),
        "text": game.draw(position.state) if stones is None else None,
        "digest": position.digest(),
        "toPlay": position.to_play,
        "legal": [move_view(position, a) for a in game.listing_order() if a in legal],
        "last": live.last_cell,
        "winningLine": game.winning_line(position.state) if position.is_over else [],
        "owners": None if owners is None else owners.tolist(),
        "dead": sorted(verdict.dead) if verdict else [],
    }


def thoughts_view(report: Report, opinion: RawEvaluation) -> View:
    """Every legal move, the best first."""
    position = report.position
    searched = {candidate.action: candidate for candidate in report.candidates}
    has_q = np.ptp(opinion.action_values) > 0
    moves = []
    for rank, action in enumerate(dict.fromkeys([*searched, *position.legal_actions])):
        candidate = searched.get(action)
        is_valued = candidate is not None and (candidate.visits > 0 or candidate.is_proven)
        value = candidate.value if candidate and is_valued else None if rank else report.value
        has_line = candidate and value is not None and rank < SHOWN_LINES
        moves.append(
            {
                **move_view(position, action),
                "visits": candidate.visits if candidate else 0,
                "win": _rate(value),
                "policy": round(float(opinion.priors[action]), 4),
                "q": _rate(opinion.action_values[action]) if has_q else None,
                "line": _line_view(position, candidate.line) if candidate and has_line else [],
            }
        )
    if (value := report.swap_value) is not None:
        swap = {"visits": report.simulations, "win": _rate(value), "policy": 0}
        swap |= {"q": _rate(-opinion.value) if has_q else None, "line": []}
        moves.insert(0 if value > 0 else min(SHOWN_ROWS - 1, len(moves)), SWAP_VIEW | swap)
    return {
        "simulations": report.simulations,
        "perSecond": round(report.rate),
        "isProven": not math.isnan(report.proof),
        "moves": moves,
    }


def recorded_view(study: Study) -> View | None:
    """What the search made of this position when the game was played, if the file kept it."""
    record, position = study.record, study.live.position
    if not record or record.policies is None or (row := _row_of(record, position)) is None:
        return None
    shares, values = record.learned_policies()[row], record.searched_values()[row]
    played = record.moves[row].action
    actions = [
        action
        for action in np.argsort(-shares, kind="stable").tolist()
        if shares[action] >= SMALLEST_SHARE or action == played
    ]
    moves = [
        {
            **move_view(position, action),
            "share": round(float(shares[action]), 4),
            "win": _rate(values[action]),
            "isPlayed": action == played,
        }
        for action in actions
    ]
    return {"moves": moves} if shares.any() else None


def recorded_rates(study: Study) -> list[float | None] | None:
    """Black's win rate at each position, from the value of the move that the search liked best."""
    record = study.record
    if not record or record.action_values is None or np.isnan(record.action_values).all():
        return None
    rates: list[float | None] = []
    policies = record.learned_policies()
    for position in map(study.live.position_at, study.line):
        row = _row_of(record, position)
        value = math.nan if row is None else record.action_values[row, policies[row].argmax()]
        rates.append(_rate(colour_sign(position.to_play) * value))
    return rates


def game_view(record: GameRecord | InputError) -> View:
    if isinstance(record, InputError):
        return {"error": str(record)}
    return {
        "black": record.black,
        "white": record.white,
        "size": record.game.size_text,
        "turns": len(record.moves) - record.setup + bool(record.swap),
        **verdict_view(Verdict.of_record(record)),
    }


def verdict_view(verdict: Verdict | None) -> View:
    return {"result": verdict and str(verdict), "winner": verdict and verdict.winner}


def _row_of(record: GameRecord, position: Position) -> int | None:
    """In a record's arrays, which have no row for a swap, a variation or the last position."""
    row = position.ply
    if row >= len(record.moves) or (record.swap and not row):
        return None
    is_played = position.moves == record.moves[:row] and position.to_play == record.moves[row][0]
    return row if is_played else None


def _line_view(position: Position, actions: Sequence[int]) -> list[View]:
    steps = []
    for action in actions[:LONGEST_LINE]:
        steps.append({**move_view(position, action), "colour": position.to_play})
        position = position.play(action)
    return steps


def _rate(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else round((1 + float(value)) / 2, 4)

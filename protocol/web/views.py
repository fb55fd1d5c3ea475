"""Boards, searches and records as JSON. Win rates are the mover's unless they are named Black's."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game, colour_sign
from ...engine.play.live_game import LiveGame
from ...engine.play.verdict import Verdict
from ...engine.position import Position
from ...engine.records.record import GameRecord
from ...engine.search.raw_evaluation import RawEvaluation
from ...engine.search.report import Report
from .notation import name_of, pieces_of, sides_of, style_of
from .piece_set import PieceSet
from .study import Study

View = dict[str, Any]

SHOWN_ROWS, SHOWN_LINES = 5, 6
LONGEST_LINE = 12
SMALLEST_SHARE = 0.005
SWAP_VIEW: View = {"move": "swap", "cell": None}


def move_view(position: Position, action: int) -> View:
    return {"move": name_of(position, action), **_place_view(position, action)}


def _place_view(position: Position, action: int) -> View:
    if not (pieces := pieces_of(position.game)):
        return {"cell": position.game.cell_of(position.state, action)}
    if not (motion := pieces.motion(position, action)):
        return {"cell": None}
    return {"cell": motion.target, "origin": motion.origin, "piece": motion.piece}


def board_view(live: LiveGame, verdict: Verdict | None) -> View:
    position, game = live.position, live.game
    stones, pieces = game.stones(position.state), pieces_of(game)
    owners = verdict.owners if verdict else None
    legal = set(() if position.is_over else position.legal_actions)
    is_text = stones is None and not pieces
    view = {
        "style": "text" if is_text else style_of(game),
        "columns": game.column_names(),
        "rows": game.row_names(),
        "exists": game.existing_cells().astype(int).tolist(),
        "hasGoalEdges": game.has_goal_edges,
        "stones": None if stones is None else stones.tolist(),
        "text": game.draw(position.state) if is_text else None,
        "digest": position.digest(),
        "toPlay": position.to_play,
        "legal": [
            {"move": position.format(action), **_place_view(position, action)}
            for action in game.listing_order()
            if action in legal
        ],
        "last": live.last_cell,
        "forbidden": [game.cell_of(position.state, each) for each in position.forbidden_actions],
        "winningLine": game.winning_line(position.state) if position.is_over else [],
        "owners": None if owners is None else owners.tolist(),
        "dead": sorted(verdict.dead) if verdict else [],
    }
    return view | _pieces_view(live, pieces) if pieces else view


def _pieces_view(live: LiveGame, pieces: PieceSet) -> View:
    position, turn, last = live.position, live.turn_at(live.node), None
    if turn and isinstance(turn.action, int):
        before = live.tree.position(live.node.parent).with_turn(turn.colour)
        last = pieces.motion(before, turn.action)
    return {
        "pieces": pieces.letters(position),
        "hands": pieces.hands(position),
        "check": pieces.checked_king(position),
        "last": last and last.target,
        "lastOrigin": last and last.origin,
    }


def thoughts_view(report: Report, opinion: RawEvaluation) -> View:
    """Every legal move, the best first."""
    position = report.position
    searched = {candidate.action: candidate for candidate in report.candidates}
    has_q = np.ptp(opinion.action_values) > 0
    moves, best_lead = [], report.best.scores and report.best.scores.lead
    for rank, action in enumerate(dict.fromkeys([*searched, *position.legal_actions])):
        candidate = searched.get(action)
        is_valued = candidate is not None and (candidate.visits > 0 or candidate.is_proven)
        value = candidate.value if candidate and is_valued else None if rank else report.value
        has_line = candidate and value is not None and rank < SHOWN_LINES
        lead = candidate.scores.lead if candidate and candidate.scores else None
        moves.append(
            {
                **move_view(position, action),
                "visits": candidate.visits if candidate else 0,
                "win": _rate(value),
                "lead": None if lead is None else round(lead, 1),
                "lost": None if lead is None or best_lead is None else round(best_lead - lead, 1),
                "policy": round(float(opinion.priors[action]), 4),
                "q": _rate(opinion.action_values[action]) if has_q else None,
                "line": _line_view(position, candidate.line[:LONGEST_LINE])
                if candidate and has_line
                else [],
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
        "sides": sides_of(record.game),
        "turns": len(record.moves) - record.setup + bool(record.swap),
        **verdict_view(Verdict.of_record(record), record.game),
    }


def verdict_view(verdict: Verdict | None, game: Game) -> View:
    result = verdict and verdict.in_words(game.colour_names)
    return {"result": result, "winner": verdict and verdict.winner}


def _row_of(record: GameRecord, position: Position) -> int | None:
    """In a record's arrays, which have no row for a swap, a variation or the last position."""
    row = position.ply
    if row >= len(record.moves) or (record.swap and not row):
        return None
    is_played = position.moves == record.moves[:row] and position.to_play == record.moves[row][0]
    return row if is_played else None


@lru_cache(maxsize=4 * SHOWN_LINES)
def _line_view(position: Position, actions: tuple[int, ...]) -> list[View]:
    """The search waits for it, and most lines stay the same from one report to the next."""
    steps = []
    for action in actions:
        if action not in position.legal_actions:  # a repetition too old for the tree to know
            break
        steps.append({**move_view(position, action), "colour": position.to_play})
        position = position.play(action)
    return steps


def _rate(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else round((1 + float(value)) / 2, 4)

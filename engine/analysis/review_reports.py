"""A review as annotated SGF and as figures."""

from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import InputError
from ..play.live_game import LiveGame
from ..position import Position
from ..records import sgf
from ..records.node import Node
from .costs import Cost, Threshold
from .review import Review

EVEN_OPENING = "an even opening"
JUDGEMENTS = ("BM", "DO", "IT", "TE")  # SGF allows a move only one
MARKS = {True: ("A mistake", "BM", "1"), False: ("An inaccuracy", "DO", "")}
TERRITORY = ("TB", "TW")
LEAST_NOTED_POINTS = 0.5


def lead_text(black_lead: float) -> str:
    """As a result is written."""
    return f"{'W' if black_lead < 0 else 'B'}+{abs(black_lead):.1f}"


def annotated_sgf(review: Review, threshold: Threshold, simulations: int) -> str:
    """The game with all that its file held, win rates, leads, and better moves as variations.
    Sabaki draws its graphs from SBKV and SBKS."""
    line, leads = LiveGame.of_record(review.record), review.black_leads
    tree, nodes, mistakes = line.tree, line.turn_nodes, dict(review.worst_moves(threshold))
    tree.root.add_comment(
        f"Reviewed by plyzero with {simulations} simulations a position.\n{_standing(review, 0)}"
    )
    for turn, (node, cost) in enumerate(zip(nodes, review.costs, strict=True)):
        points = (cost and turn not in mistakes and cost.points) or 0
        lost = f"\nPoints lost: {points:.1f}" if points >= LEAST_NOTED_POINTS else ""
        node.add_comment(_standing(review, turn + 1) + lost)
        node.set_text("SBKV", f"{100 * review.black_win_rates[turn + 1]:.1f}")
        if leads:
            node.set_text("SBKS", f"{leads[turn + 1]:.1f}")
    for turn, cost in mistakes.items():
        node, better = nodes[turn], list(review.better_line(turn))
        name, mark, value = MARKS[threshold.is_mistake(cost)]
        node.add_comment(
            f"{name}: {review.sides[review.turns[turn].colour]} {_harm(cost)}."
            f" Better is {better[0][1] if better else EVEN_OPENING}."
        )
        if node.properties.keys().isdisjoint(JUDGEMENTS):
            node.properties[mark] = [value]
        if branch := not node.has_setup and node.parent:
            with suppress(InputError):  # the search may repeat a board that the game's rules bar
                for index, (each, _) in enumerate(better):
                    branch = tree.play(branch, each)
                    if not index:
                        branch.add_comment(f"The search's choice. {_standing(review, turn)}")
    if review.last_board and review.last_board.verdict:
        _mark_territory(line.node, line.position, review.last_board.ownership)
    return sgf.text_of(tree)


def _standing(review: Review, at: int) -> str:
    text = f"{review.sides[0]}'s win rate: {review.black_win_rates[at]:.1%}"
    return f"{text}\nLead: {lead_text(leads[at])}" if (leads := review.black_leads) else text


def _harm(cost: Cost) -> str:
    fall = f"falls from {cost.before:.1%} to {cost.after:.1%}"
    if cost.points is None:
        return fall
    return f"loses {cost.points:.1f} points" + f", and {fall}" * (cost.loss >= 0.01)


def _mark_territory(node: Node, position: Position, owners: np.ndarray) -> None:
    """Unless the file has the players' own count."""
    game, state = position.game, position.state
    if (stones := game.stones(state)) is None or not node.properties.keys().isdisjoint(TERRITORY):
        return
    for action in range(game.num_actions):
        if (cell := game.cell_of(state, action)) and owners[cell] not in (0, stones[cell]):
            marks = node.properties.setdefault(TERRITORY[int(owners[cell] < 0)], [])
            marks.append(game.format_sgf_move(state, action))


def figures_of(review: Review, threshold: Threshold) -> dict[str, Any]:
    record, names, leads = review.record, review.line.game.colour_names, review.black_leads
    verdict, board = review.verdict, review.last_board
    worst = review.worst_moves(threshold)
    return {
        "game": record.game.name,
        "size": record.game.size_text,
        "black": record.black,
        "white": record.white,
        "players": dict(zip(names, (record.black, record.white), strict=True)),
        "result": verdict and verdict.in_words(names),
        "warnings": list(record.warnings),
        "moves": review.words,
        "black_win_rates": [round(rate, 4) for rate in review.black_win_rates],
        "black_leads": leads and [round(lead, 2) for lead in leads],
        "points_lost": leads and [_rounded(cost and cost.points, 2) for cost in review.costs],
        "mean_losses": {
            name: {phase: _rounded(loss, 2 if leads else 4) for phase, loss in losses.items()}
            for name, losses in zip(names, review.assessment.mean_losses(), strict=True)
        },
        "territory": board and board.ownership.astype(float).round(2).tolist(),
        "best_moves": [
            next((word for _, word in review.better_line(turn)), None)
            for turn in range(len(review.findings))
        ],
        "mistakes": [_listed(review, *each) for each in worst if threshold.is_mistake(each.cost)],
        "inaccuracies": [
            _listed(review, *each) for each in worst if not threshold.is_mistake(each.cost)
        ],
    }


def _listed(review: Review, turn: int, cost: Cost) -> dict[str, Any]:
    return {
        "number": turn + 1,
        "colour": review.line.game.colour_names[review.turns[turn].colour],
        "move": review.words[turn],
        "before": round(cost.before, 4),
        "after": round(cost.after, 4),
        "loss": round(cost.loss, 4),
        "points": _rounded(cost.points, 2),
        "better": review.better_words(turn),
    }


def _rounded(figure: float | None, digits: int) -> float | None:
    return None if figure is None else round(figure, digits) + 0.0  # never -0.0

"""A review of chess as annotated PGN."""

import re
from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..games import Game
from ..games.chess.centipawns import centipawns_of
from ..play.live_game import LiveGame
from ..records import sgf
from ..records.chess import pgn
from ..records.node import Node
from .costs import INACCURACY, Finding, Threshold
from .review import Review

# The least loss, as a multiple of a mistake's, and the NAG: ??, ? and ?!.
MARKS = ((1.5, "4", "A blunder"), (1, "2", "A mistake"), (INACCURACY, "6", "An inaccuracy"))
JUDGEMENTS = frozenset("123456")  # the NAGs of which a move has only one
EVALUATION = re.compile(r"\[%eval\s+([^\]]*)\]")


def has_pgn(game: Game) -> bool:
    return pgn.FORMAT.takes(game)


def least_marked(game: Game, threshold: Threshold) -> Threshold:
    """A PGN marks inaccuracies too."""
    return threshold.times(INACCURACY) if has_pgn(game) else threshold


def annotated_pgn(review: Review, threshold: Threshold) -> str:
    """The game with all that its file held, evaluations, marks, and better moves as variations."""
    line = LiveGame.of_record(review.record)
    nodes, afterwards = line.turn_nodes, review.findings[1:]
    for node, finding, position in zip(nodes, afterwards, review.positions[1:], strict=True):
        if not position.black_value:  # a mate on the board has no evaluation
            _add_evaluation(node, finding)
    for at, cost in review.worst_moves(least_marked(line.game, threshold)):
        node, mover = nodes[at], review.sides[review.turns[at].colour]
        _, nag, name = next(mark for mark in MARKS if threshold.times(mark[0]).is_mistake(cost))
        node.add_comment(f"{name}: {mover} falls from {cost.before:.0%} to {cost.after:.0%}.")
        if JUDGEMENTS.isdisjoint(nags := node.properties.setdefault("NAG", [])):
            nags.insert(0, nag)
        if branch := node.parent:
            with suppress(InputError):  # the game may be drawn before the search's line ends
                for turn, _ in review.better_line(at):
                    branch = line.tree.play(branch, turn)
    return pgn.dumps(replace(review.record, sgf=sgf.text_of(line.tree)))


def _add_evaluation(node: Node, finding: Finding) -> None:
    """For the first player. An earlier one stays as words, since programs differ on which of
    two they read."""
    text = f"{centipawns_of(2 * finding.black_win_rate - 1) / 100:.2f}"
    if plies := finding.plies_to_end:
        text = f"#{'-' * (plies < 0)}{(abs(plies) + 1) // 2}"
    comment = EVALUATION.sub(r"(earlier eval: \1)", node.exact_text("C"))
    node.set_text("C", f"[%eval {text}] {comment}")

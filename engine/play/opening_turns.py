"""An opening rule's acts as turns in a game tree.

SGF has words only for a swap of the first move. Any later choice is a node with a private property
and no move, so other programs see just the stones.
"""

from collections.abc import Iterator, Sequence

from ..errors import IllegalMoveError
from ..games import BLACK, WHITE
from ..position import Position
from ..records.node import Node
from ..records.record import Swap
from ..records.tree import SWAPS, Turn, Word
from .opening_rules import Act, Choice, OpeningRule, Standing, Step

PROPERTY = "OC"
CHOICES: tuple[Word, ...] = ("swap-sides", "add-two")


def choice_turn(
    word: int | Word | Choice, position: Position, rule: OpeningRule | None, step: Step | None
) -> Turn:
    """Raises IllegalMoveError unless the step offers it."""
    choices, is_first_stone = step.choices if step else (), position.ply == 1
    if word == "add-two":
        if word not in choices:
            raise IllegalMoveError("illegal move: only swap2's first three stones may be added to")
    elif not rule:
        raise IllegalMoveError("illegal move: this game is played without the swap rule")
    elif "swap" not in choices:
        raise IllegalMoveError(f"illegal move: a swap must be the answer to {rule.offers_in_words}")
    elif word == "swap-pieces" and not is_first_stone:
        raise IllegalMoveError("illegal move: only a first stone can be swapped; write swap")
    if word == "swap":
        moves_stone = is_first_stone and position.game.colour_swapped(0) is not None
        word = "swap-pieces" if moves_stone else "swap-sides"
    return Turn(WHITE, word)


def choice_at(node: Node) -> Turn | None:
    return next((Turn(WHITE, word) for word in CHOICES if word == node.text(PROPERTY)), None)


def with_choice(node: Node, turn: Turn) -> Node:
    """The child that makes this choice; if there was none, a new one."""
    known = (child for child in node.children if choice_at(child) == turn)
    return next(known, None) or Node(node, {PROPERTY: [str(turn.action)]})


def swap_in(turns: Sequence[Turn]) -> Swap | None:
    """Of the first move."""
    return next((SWAPS[turn.action] for turn in turns[1:2] if turn.action in SWAPS), None)


def standing_after(turns: Sequence[Turn], rule: OpeningRule | None) -> Standing:
    if swap := swap_in(turns):  # a file may have one, whatever the rule
        return Standing(has_traded=swap == "sides")
    return rule.standing_after(_acts_of(turns)) if rule else Standing()


def _acts_of(turns: Sequence[Turn]) -> Iterator[Act]:
    to_play = BLACK
    for colour, action in turns:
        if isinstance(action, int) and colour == to_play:
            to_play = 1 - to_play
            yield "stone"
        else:
            yield "swap" if action in SWAPS else "add-two" if action == "add-two" else "other"

"""Positions that a game begins from: handicap stones, and stones of both colours."""

from collections.abc import Callable, Sequence

from ...engine.errors import InputError
from ...engine.games import BLACK
from ...engine.games.territory import territory_of
from ...engine.position import Move, Position
from ...engine.search.raw_evaluation import RawEvaluation


def with_stones(empty: Position, stones: Sequence[tuple[int, str]]) -> Position:
    parse = empty.game.parse_move
    return empty.with_stones([Move(colour, parse(empty.state, word)) for colour, word in stones])


def with_handicap(empty: Position, words: Sequence[str]) -> Position:
    _check_count(empty, len(words))
    try:
        return with_stones(empty, [(BLACK, word) for word in words])
    except InputError as error:
        raise InputError(f"bad vertex list: {error}") from error


def handicap_points(
    empty: Position, count: int, opinion: Callable[[Position], RawEvaluation] | None
) -> list[str]:
    """The standard points and, given an `opinion`, as many of its favourites as are lacking."""
    game, territory = empty.game, territory_of(empty.game)
    if opinion is None:
        return [empty.format(action) for action in territory.fixed_handicap(count)]
    _check_count(empty, count)
    standard = min(count, territory.most_fixed_stones)
    words = handicap_points(empty, standard, None) if standard else []
    position = with_stones(empty, [(BLACK, word) for word in words]).with_turn(BLACK)
    while len(words) < count:
        priors = opinion(position).priors
        action = max(set(position.legal_actions) - {game.pass_action}, key=priors.__getitem__)
        words.append(position.format(action))
        position = position.play(action).with_turn(BLACK)
    return words


def _check_count(empty: Position, count: int) -> None:
    if not 2 <= count < (points := empty.game.width * empty.game.height):
        raise InputError(f"invalid number of stones: give 2 to {points - 1}")

"""Games that people pass around as text: what is pasted, and the link to a position."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain, zip_longest

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE, Game
from ...engine.play.live_game import LiveGame
from ...engine.play.verdict import Verdict
from ...engine.records import move_list
from ...engine.records.file_format import Assumed, Read
from ...engine.records.formats import format_of_text, games_in_text
from ...engine.records.game_info import COLOUR_LETTERS, Result
from ...engine.records.hex import hexworld
from ...engine.records.node import Node
from ...engine.records.record import GameRecord
from ...engine.records.tree import GameTree
from .notation import pieces_of, title_of


def is_whole_game(text: str, board: Game) -> bool:
    """Rather than one move."""
    runs_on = board.has_plain_cell_names and re.search(r"\d[a-z]", text, re.IGNORECASE)
    return bool(runs_on or re.search(r"[\s(]|#.", text))


def pasted_game(text: str, board: Game) -> GameRecord:
    """A bare list of moves is taken to be for this board. Our own address ends as a link does."""
    text = re.sub(r"\Ahttps?://\S*?(?=#)", "", text.strip().encode(errors="replace").decode())
    heading = move_list.HEADING.match(text)
    is_list = format_of_text(text) in (None, move_list.FORMAT) and not (heading and heading[1])
    if is_list and not heading and (pieces := pieces_of(board)):
        game = _first(pieces.games_in(text))
    else:
        game = _first(games_in_text(text, Assumed(board.name, board.size_text)))
    if isinstance(game, GameRecord):
        return game
    is_foreign = is_list and "swap" in text.lower() and board.usual_opening != "swap"
    if is_foreign and isinstance(usual := _first(games_in_text(text, Assumed())), GameRecord):
        warning = f"the moves are read as {title_of(usual.game)}, since they have a swap"
        return replace(usual, warnings=(*usual.warnings, warning))
    if not (is_list and (heading or move_list.TYPED.fullmatch(text) or pieces_of(board))):
        raise InputError(f"cannot read what was pasted: {game}")
    raise InputError(
        f"cannot read what was pasted as {title_of(board)}"
        f" {heading[2] if heading else board.size_text}: {game}"
        " (for another board, begin with its game and size, such as hex 13x13)"
    )


def _first(games: Iterator[Read]) -> Read:
    return next(games, InputError("it is empty"))


def shown_node(tree: GameTree) -> Node:
    """Where a link says to look, or else the end of the game."""
    line = tree.main_line()
    return next((n for n in line if hexworld.SHOWN in n.properties.get("HW", ())), line[-1])


def link_to(
    live: LiveGame, line: Sequence[Node], shown: Node, verdict: Verdict | None
) -> str | None:
    """To that node, with the rest of the line after it."""
    if not hexworld.FORMAT.takes(live.game):
        return None
    # A link has only moves to put stones down, so it runs from one set-up to the next.
    set_ups, cursor = [at for at, node in enumerate(line) if node.has_setup], line.index(shown)
    start = max((at for at in set_ups if at <= cursor), default=0)
    end = min((at for at in set_ups if at > cursor), default=len(line))
    nodes: list[Node] = []
    for node in line[start:end]:
        nodes += _as_moves(live, node, nodes)
        if node is shown is not line[end - 1]:
            nodes[-1].properties.setdefault("HW", []).append(hexworld.SHOWN)
    for node, after in zip_longest(nodes, nodes[1:]):
        node.children = [after] if after else []
        if after:
            after.parent = node
    nodes[0].parent = None
    tree = GameTree(nodes[0], live.game)
    tree.result = Result(*verdict[:3]) if verdict and end == len(line) else Result()
    return hexworld.link_along(tree)


def _as_moves(live: LiveGame, node: Node, before: Sequence[Node]) -> list[Node]:
    """A copy of the node. Stones become moves, and a change of the side to move a pass."""
    twin = copy(node)  # with what the rules have made of it
    marks = [mark for mark in node.properties.get("HW", ()) if hexworld.SHOWN not in mark]
    twin.properties = node.properties | {"HW": marks}
    if not node.has_setup and "PL" not in node.properties:
        return [twin]
    position, game = live.position_at(node), live.game
    if node.has_setup or not before:
        sides = ([m for m in position.moves if m.colour == colour] for colour in (BLACK, WHITE))
        moves = list(filter(None, chain.from_iterable(zip_longest(*sides))))
        words = [(c, game.format_sgf_move(position.state, action)) for c, action in moves]
        nodes, mover = [Node()], 1 - moves[-1].colour if moves else BLACK
    elif node.has_turn:
        return [twin]
    else:
        words, nodes, mover = [], [Node()], live.tree.position(node.parent).to_play
    words += [(mover, "pass")] * (mover != position.to_play)
    return nodes + [Node(None, {COLOUR_LETTERS[colour]: [word]}) for colour, word in words]

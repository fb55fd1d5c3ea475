"""Games that people pass around as text: what is pasted, and the link to a position."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.play.live_game import LiveGame
from ...engine.records import move_list
from ...engine.records.file_format import Assumed
from ...engine.records.formats import games_in_text
from ...engine.records.game_info import Result
from ...engine.records.hex import hexworld
from ...engine.records.node import Node
from ...engine.records.record import GameRecord
from ...engine.records.tree import GameTree


def pasted_game(text: str, board: Game) -> GameRecord:
    """A bare list of moves is taken to be for this board. Our own address ends as a link does."""
    text = re.sub(r"\Ahttps?://\S*?(?=#)", "", text.strip().encode(errors="replace").decode())
    game = next(
        games_in_text(text, Assumed(board.name, board.size_text)), InputError("it is empty")
    )
    if isinstance(game, InputError):
        is_bare = move_list.TYPED.fullmatch(text) and not move_list.HEADING.match(text)
        advice = " (for another board, begin with its size, such as 13x13)" if is_bare else ""
        raise InputError(f"cannot read what was pasted: {game}{advice}")
    return game


def shown_node(tree: GameTree) -> Node:
    """Where a link says to look, or else the end of the game."""
    line = tree.main_line()
    return next((n for n in line if hexworld.SHOWN in n.properties.get("HW", ())), line[-1])


def link_to(live: LiveGame, line: Sequence[Node]) -> str | None:
    """To the cursor, with the rest of the line after it."""
    if not hexworld.FORMAT.takes(live.game):
        return None
    if any(node.has_setup for node in line):  # a link has only moves to put stones down
        return hexworld.link_of(live.record())
    copies = [copy(node) for node in line]  # with what the rules have made of them
    for index, node in enumerate(copies):
        marks = [mark for mark in node.properties.get("HW", ()) if hexworld.SHOWN not in mark]
        marks += [hexworld.SHOWN] * (line[index] is live.node is not line[-1])
        node.properties = node.properties | {"HW": marks}
        node.children = copies[index + 1 : index + 2]
    tree, verdict = GameTree(copies[0], live.game), replace(live, node=line[-1]).verdict
    tree.result = Result(*verdict[:3]) if verdict else Result()
    return hexworld.link_along(tree)

"""A game on the page: the line that is being looked at, and the edits to its tree."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...engine.errors import InputError
from ...engine.games import colour_sign
from ...engine.play.live_game import LiveGame
from ...engine.play.verdict import Verdict
from ...engine.records.node import Node
from ...engine.records.record import GameRecord


class Origin(NamedTuple):
    file: str
    number: int  # counted from 1


@dataclass(eq=False)
class Study:
    """The page names a node by its index in the order of an SGF file."""

    live: LiveGame
    origin: Origin | None = None
    record: GameRecord | None = None  # from a file, which may have kept the search
    warnings: tuple[str, ...] = ()  # of what the game states, and plyzero does not apply
    is_edited: bool = False  # since it was opened or saved
    _tip: Node | None = None  # so that a step back and a step forward stay in the variation

    @property
    def nodes(self) -> list[Node]:
        return list(self.live.tree.root.walk())

    @property
    def line(self) -> list[Node]:
        """From the root, through the cursor, to the end or to a file's illegal move."""
        line = (self._tip or self.live.node).path()
        with suppress(InputError):
            while line[-1].children:
                self.live.tree.position(child := line[-1].children[0])
                line.append(child)
        return line

    def verdict_at(self, node: Node) -> Verdict | None:
        return replace(self.live, node=node).verdict

    def node_at(self, index: int) -> Node:
        if not 0 <= index < len(nodes := self.nodes):
            raise InputError("that move is no longer in the game")
        return nodes[index]

    def go_to(self, node: Node, forgets_line: bool = False) -> None:
        self.live.go_to(node)
        if forgets_line or not self._tip or node not in self._tip.path():
            self._tip = node

    def go_aside(self, by: int) -> None:
        """To the same move of the neighbouring variation, at the nearest fork that has one."""
        for depth, node in enumerate(reversed(self.live.node.path())):
            siblings = node.parent.children if node.parent else [node]
            if 0 <= (index := siblings.index(node) + by) < len(siblings):
                return self.go_to(list(siblings[index].onward())[: depth + 1][-1])

    @property
    def fork(self) -> Node | None:
        """The last node of the main line, if the line that is looked at leaves it."""
        aside = (node for node in self.line if node.parent and node.parent.children[0] is not node)
        return next((node.parent for node in aside), None)

    def try_out(self, word: str) -> None:
        known = set(self.live.node.children)
        self.live.play(self.live.parse(word), is_main=False)
        self.is_edited |= self.live.node not in known
        self.go_to(self.live.node)

    def comment(self, node: Node, text: str) -> None:
        node.set_text("C", text.encode(errors="replace").decode())
        self.is_edited = True

    def promote(self) -> None:
        replace(self.live, node=self.line[-1]).promote()
        self.is_edited = True

    def delete(self) -> None:
        """The move at the cursor, with all that follows it."""
        if not (parent := self.live.node.parent):
            raise InputError("there is no move to delete")
        self.live.node.delete()
        self.go_to(parent, forgets_line=True)
        self.is_edited = True

    def set_up(self, stones: dict[int, int | None], to_play: int) -> None:
        """Changes in a row make one node."""
        tree, node, earlier = self.live.tree, self.live.node, None
        if not can_set_up(self.live) or not all(
            0 <= cell < len(self._signs(node)) for cell in stones
        ):
            raise InputError("no stone can be set up there")
        is_bare = node.properties.keys() <= {"AB", "AW", "AE", "PL", "C"}
        if node.parent and is_bare and not node.children:
            before, now = self._signs(node.parent), self._signs(node)
            stones = {
                cell: int(sign < 0) if sign else None for cell, sign in enumerate(now)
            } | stones
            stones = {
                cell: colour
                for cell, colour in stones.items()
                if before[cell] != (0 if colour is None else colour_sign(colour))
            }
            node, earlier = node.parent, node
        added = tree.set_up(node, stones, to_play)
        if earlier:
            added.set_text("C", earlier.text("C"))
            node.children[node.children.index(earlier)] = node.children.pop()
        self.go_to(added, forgets_line=True)
        self.is_edited = True

    def place(self) -> dict[str, Any]:
        """For `return_to`, after a reload."""
        nodes = self.nodes
        cursor, tip = nodes.index(self.live.node), nodes.index(self._tip or self.live.node)
        return {"cursor": cursor, "tip": tip, "isEdited": self.is_edited}

    def return_to(self, place: object) -> None:
        match place:
            case {"cursor": int(cursor), "tip": int(tip), "isEdited": bool(is_edited)}:
                self.is_edited = is_edited
                with suppress(InputError):  # the file has changed
                    self.go_to(self.node_at(tip), forgets_line=True)
                    self.go_to(self.node_at(cursor))

    def _signs(self, node: Node) -> list[int]:
        stones = self.live.game.stones(self.live.tree.position(node).state)
        return [] if stones is None else stones.ravel().tolist()


def can_set_up(live: LiveGame) -> bool:
    """Where each cell is an action, as it is not in Connect Four."""
    game, state = live.game, live.position.state
    last = game.width * game.height - 1
    if last >= game.num_actions or game.stones(state) is None:
        return False
    return game.cell_of(state, last) == (game.height - 1, game.width - 1)

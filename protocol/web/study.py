"""A game on the page: the line that is being looked at, and the edits to its tree.

The game itself is the main line. Where moves are tried after its last one, an empty node stands
first among them, so that they are variations in the file too.
"""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...engine.errors import InputError
from ...engine.games import colour_sign
from ...engine.play.live_game import LiveGame
from ...engine.play.verdict import Verdict
from ...engine.records import sgf
from ...engine.records.game_info import Result
from ...engine.records.node import Node
from ...engine.records.record import GameRecord
from ...engine.records.tree import LOSING
from .markup import toggle_mark
from .notation import parse

SET_ASIDE = re.compile(r"(?:\A|\n\n)Result: (.+)$", re.MULTILINE)  # with a line that was main


class Origin(NamedTuple):
    file: str
    number: int  # counted from 1


@dataclass(eq=False)
class Study:
    """The page names a node by its index in the order of an SGF file."""

    live: LiveGame
    key: str = field(default_factory=lambda: secrets.token_hex(8))  # the page's name for it
    origin: Origin | None = None
    digest: str = ""  # of the game as its file had it
    file_name: str = ""  # under which to save it
    record: GameRecord | None = None  # from a file, which may have kept the search
    warnings: tuple[str, ...] = ()  # of what the game states, and plyzero does not apply
    is_blank: bool = False  # it came with no moves, so those that are entered are the game
    is_own: bool = False  # a person has made or changed it
    is_edited: bool = False  # since it was opened or saved
    _tip: Node | None = None  # so that a step back and a step forward stay in the variation
    _played: Verdict | None = None  # it knows the count, which a file's result does not

    @property
    def nodes(self) -> list[Node]:
        return list(self.live.tree.root.walk())

    @property
    def line(self) -> list[Node]:
        """From the root, through the cursor, to the end or to a file's illegal move."""
        return _trimmed(self._whole_line())

    @property
    def game_line(self) -> list[Node]:
        return _trimmed(self.live.tree.main_line())

    @property
    def fork(self) -> Node | None:
        """The last node of the main line, if the line that is looked at leaves it."""
        steps = ((node.parent, node) for node in self._whole_line())
        return next((up for up, node in steps if up and up.children[0] is not node), None)

    def verdict_at(self, node: Node) -> Verdict | None:
        if node is self.game_line[-1]:
            value, *manner = self.live.tree.result
            is_plain = not self.live.game.territory and self.live.tree.position(node).is_over
            if self._played or (value is not None and not is_plain):
                return self._played or Verdict(value, *manner)  # pyright: ignore[reportArgumentType]
        return replace(self.live, node=node).verdict

    def node_at(self, index: int) -> Node:
        if not 0 <= index < len(nodes := self.nodes):
            raise InputError("that move is no longer in the game")
        return nodes[index]

    def go_to(self, node: Node, forgets_line: bool = False) -> None:
        self.live.go_to(node.parent if node.parent and is_end(node) else node)
        if forgets_line or not self._tip or node not in self._tip.path():
            self._tip = node

    def go_aside(self, by: int) -> None:
        """To the same move of the neighbouring variation, at the nearest fork that has one."""
        path = self.live.node.path()
        if len(line := self._whole_line()) == len(path) + 1 and is_end(line[-1]):
            path = line
        for depth, node in enumerate(reversed(path)):
            siblings = node.parent.children if node.parent else [node]
            if 0 <= (index := siblings.index(node) + by) < len(siblings):
                return self.go_to(list(siblings[index].onward())[: depth + 1][-1])

    def follow(self, played: LiveGame) -> Node:
        """Makes a game in progress the main line, and gives its last node. What it no longer
        has stays as a variation."""
        tree, node = self.live.tree, self.live.tree.root
        for step in played.node.path()[1:]:
            self._forget(*filter(is_end, node.children))
            turn = played.turn_at(step)
            known = (child for child in node.children if self.live.turn_at(child) == turn)
            node = next(known, None) or Node(node, dict(step.properties))
            node.known_position = node.known_position or step.known_position
        if node.children:
            (next(filter(is_end, node.children), None) or Node(node)).promote()
        node.promote()
        self._played = verdict = played.verdict
        tree.result = Result(*verdict[:3]) if verdict else Result()
        for name in ("PB", "PW"):
            tree.root.set_text(name, played.tree.root.text(name))
        return node

    # Edits

    def try_out(self, word: str) -> None:
        """After a resignation, in its place."""
        node, turn = self.live.node, self.live.turn_at(self.live.node)
        live = replace(self.live, node=node.parent if turn and turn.action in LOSING else node)
        before, was_end = live.node, not live.node.children
        live.play(parse(live, word), is_main=False)
        self._keep_game(before, was_end)
        self.go_to(live.node)

    def comment(self, node: Node, text: str) -> None:
        node.set_text("C", text.encode(errors="replace").decode())

    def mark(self, cell: int, shape: str) -> None:
        self._check_cells([cell])
        toggle_mark(self.live.node, self.live.position, cell, shape)

    def promote(self) -> None:
        """The result belongs to its line: it waits in a comment there, and comes back with it."""
        root, tip = self.live.tree.root, self._whole_line()[-1]
        if self.fork is None:
            raise InputError("this is the main line already")
        if stated := root.text("RE"):
            self.game_line[-1].add_comment(f"Result: {stated}")
        tip.promote()
        end, self._played = self.game_line[-1], None
        found = SET_ASIDE.search(comment := end.exact_text("C"))
        root.set_text("RE", found[1] if found else "")
        if found:
            end.set_text("C", (comment[: found.start()] + comment[found.end() :]).strip())

    def delete(self) -> None:
        """The move at the cursor, with all that follows it."""
        if not (parent := (node := self.live.node).parent):
            raise InputError("there is no move to delete")
        if node in self.game_line:
            self.live.tree.root.set_text("RE", "")
        node.delete()
        self.go_to(parent, forgets_line=True)
        if [child.properties or child.children for child in parent.children] == [[]]:
            parent.children.clear()

    def set_up(self, stones: dict[int, int | None], to_play: int) -> None:
        """Changes in a row make one node."""
        tree, node, earlier = self.live.tree, self.live.node, None
        self._check_cells(list(stones))
        wanted = self._signs(node)
        for cell, colour in stones.items():
            wanted[cell] = 0 if colour is None else colour_sign(colour)
        is_bare = node.properties.keys() <= {"AB", "AW", "AE", "PL", "C"} and not node.children
        if node.parent and is_bare and (self.is_blank or node not in self.game_line):
            node, earlier = node.parent, node
        pairs, was_end = zip(self._signs(node), wanted, strict=True), not node.children
        changes = {
            cell: int(sign < 0) if sign else None
            for cell, (before, sign) in enumerate(pairs)
            if sign != before
        }
        added = tree.set_up(node, changes, to_play)
        if self._signs(added) != wanted:
            added.delete()
            raise InputError("that would leave stones with no liberty")
        if earlier:
            added.set_text("C", earlier.text("C"))
            node.children[node.children.index(earlier)] = node.children.pop()
        self._keep_game(node, was_end)
        self.go_to(added, forgets_line=True)

    # For a reload, and for undo

    def state(self) -> dict[str, Any]:
        nodes, tree = self.nodes, self.live.tree
        cursor, tip = nodes.index(self.live.node), nodes.index(self._tip or self.live.node)
        return {"sgf": sgf.text_of(tree), "cursor": cursor, "tip": tip}

    def return_to(self, state: dict[str, Any]) -> None:
        """Only the place."""
        match state:
            case {"cursor": int(cursor), "tip": int(tip)}:
                with suppress(InputError):
                    self.go_to(self.node_at(tip), forgets_line=True)
                    self.go_to(self.node_at(cursor))

    def take_text(self, text: str) -> None:
        """Replaces the tree by another state of it."""
        tree = next(sgf.trees(text))
        if tree.game != self.live.game:
            raise InputError("that is another game")
        tree.position(tree.main_line()[-1])
        tree.charset = self.live.tree.charset
        self.live, self._tip = replace(self.live, tree=tree, node=tree.root), None

    def _whole_line(self) -> list[Node]:
        line = (self._tip or self.live.node).path()
        with suppress(InputError):
            while line[-1].children:
                self.live.tree.position(child := line[-1].children[0])
                line.append(child)
        return line

    def _keep_game(self, parent: Node, was_end: bool) -> None:
        """After a child was added."""
        if was_end and not self.is_blank and parent in self.game_line:
            Node(parent).promote()

    def _forget(self, *ends: Node) -> None:
        for end in ends:
            self._tip = end.parent if self._tip is end else self._tip
            end.delete()

    def _check_cells(self, cells: list[int]) -> None:
        exists = self.live.game.existing_cells().ravel()
        if not can_set_up(self.live) or not all(0 <= c < exists.size and exists[c] for c in cells):
            raise InputError("nothing can be put there")

    def _signs(self, node: Node) -> list[int]:
        stones = self.live.game.stones(self.live.tree.position(node).state)
        return [] if stones is None else stones.ravel().tolist()


def is_end(node: Node) -> bool:
    """It stands for the end of a line that variations go on from."""
    is_empty = not (node.properties or node.children)
    return is_empty and node.parent is not None and len(node.parent.children) > 1


def _trimmed(line: list[Node]) -> list[Node]:
    return line[:-1] if is_end(line[-1]) else line


def can_set_up(live: LiveGame) -> bool:
    """Where each cell is an action, as it is not in Connect Four."""
    game, state = live.game, live.position.state
    last = int(game.existing_cells().ravel().nonzero()[0][-1])
    if last >= game.num_actions or game.stones(state) is None:
        return False
    return game.cell_of(state, last) == divmod(last, game.width)

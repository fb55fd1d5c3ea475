"""A game with its variations and notes: nodes, and what the rules make of them.

    tree = GameTree.new(game)
    node = tree.play(tree.root, Turn(BLACK, action))   # a cursor is just a node
    node = tree.play(node, Turn(WHITE, "swap-pieces"))
    tree.position(node), tree.turn(node), node.parent, node.children, node.path()
    node.set_text("C", "a comment"), node.promote(), node.delete()
    tree.result = Result(1.0, "resignation")
    tree.record(), sgf.tree_of(record), sgf.text_of(tree)

Change moves and set-up stones only through the tree, since positions are cached.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from ..errors import IllegalMoveError, InputError
from ..games import BLACK, WHITE, Game, colour_sign
from ..games.territory import RuleSet
from ..position import Move, Position
from ..support.limits import check_game_length
from . import game_info
from .game_info import COLOUR_LETTERS, Result
from .node import Node, Properties
from .record import Ending, GameRecord, Swap, set_up_of, start_of
from .transcript import Transcript

Word = Literal["pass", "swap-pieces", "swap-sides", "add-two", "resign", "forfeit"]
SWAPS: dict[int | Word, Swap] = {"swap-pieces": "pieces", "swap-sides": "sides"}
LOSING: dict[int | Word, Ending] = {"resign": "resignation", "forfeit": "forfeit"}
SETUP_NAMES = {None: "AE", BLACK: "AB", WHITE: "AW"}
LARGEST_KOMI = 10_000


class Turn(NamedTuple):
    """What a player did. Where the rules have a pass, as in Go, it is read as that action.

    After "swap-pieces" the stone is transposed and white, and Black moves. After "swap-sides" it
    stays, and White moves. Either is White's turn.
    """

    colour: int
    action: int | Word


class GameTree:
    """Every method either succeeds, or raises InputError and changes nothing. Either colour may
    move at any time, also after the end: whose turn it is and when play stops is not its affair."""

    def __init__(self, root: Node, game: Game | None = None) -> None:
        self.root, self.game = root, game or game_info.game_of(root)
        self.charset = ""  # of its file, in which it is written back; empty for any text in UTF-8
        self.borrowed: Properties = {}  # in the root, from a later node that is to keep them

    @classmethod
    def new(cls, game: Game, komi: float | None = None) -> "GameTree":
        tree = cls(game_info.root_for(game), game)
        tree.komi = komi
        return tree

    @property
    def komi(self) -> float | None:
        """None if the game does not state it."""
        return _checked(game_info.komi_of(self.root, self.game))

    @komi.setter
    def komi(self, komi: float | None) -> None:
        if self.game.territory and (komi := _checked(komi)) != self.komi:
            self.root.set_text("KM", "" if komi is None else game_info.komi_text(komi))
            for node in self.root.walk():
                node.known_position = None

    @property
    def rules(self) -> RuleSet | None:
        """None if the game states none that plyzero knows."""
        return game_info.rules_of(self.root, self.game)

    @rules.setter
    def rules(self, rules: RuleSet | None) -> None:
        usual = self.game.territory and self.game.territory.default_rules
        if usual and (rules or usual) != (self.rules or usual):
            self.root.set_text("RU", game_info.rules_text(rules or usual))
            for node in self.root.walk():
                node.known_position = None

    @property
    def result(self) -> Result:
        """What the root states, which is of the main line. `Result()` removes it."""
        return game_info.result_of(self.root, self.game)

    @result.setter
    def result(self, result: Result) -> None:
        if result != self.result:
            self.root.set_text("RE", str(result))

    def main_line(self) -> list[Node]:
        return list(self.root.onward())

    def turn(self, node: Node) -> Turn | None:
        """None for a node of set-up stones or notes."""
        if node.known_turn is None and node.has_turn:
            fixed = self.game.has_fixed_move_names
            self._read_turn(node, Transcript(self.start() if fixed else self.position(node.parent)))
        return node.known_turn

    def start(self) -> Position:
        """Before the root's set-up stones."""
        return start_of(self.game, self.komi, self.root.text("FEN"), self.rules)

    def position(self, node: Node | None) -> Position:
        """After the node. Raises InputError if a file's variation has an illegal move."""
        unknown = []
        while node and node.known_position is None:
            unknown.append(node)
            node = node.parent
        position = node.known_position if node else self.start()
        if unknown:
            transcript = Transcript(position)
            for each in reversed(unknown):
                self._follow(transcript, each)
            position = unknown[0].known_position = transcript.position()
        return position

    def find(self, node: Node, turn: Turn) -> Node | None:
        """The child that makes this turn."""
        if turn.action == "pass" and self.game.pass_action is not None:
            turn = Turn(turn.colour, self.game.pass_action)
        for child in node.children:
            try:
                if not child.has_setup and self.turn(child) == turn:
                    return child
            except InputError:
                continue
        return None

    def play(self, node: Node, turn: Turn, may_foul: bool = False) -> Node:
        """The child that makes this turn; if there was none, a new one after the others."""
        if child := self.find(node, turn):
            self.position(child)
            return child
        colour, action = turn
        if action == "pass" and self.game.pass_action is not None:
            action = self.game.pass_action
        if isinstance(action, str):
            return self._added(node, {COLOUR_LETTERS[colour]: [action]}, Turn(colour, action))
        before = self.position(node).with_turn(colour)
        after = before.play(action := int(action), may_foul and self.game.has_fouls)
        text = self.game.format_sgf_move(before.state, action)
        return self.play_checked(node, Turn(colour, action), text, after)

    def play_checked(self, node: Node, turn: Turn, text: str, after: Position | None) -> Node:
        """`play` for a move that is known to be legal, with its name in SGF."""
        child = self.find(node, turn) if node.children else None
        child = child or Node(node, {COLOUR_LETTERS[turn.colour]: [text]})
        child.known_turn, child.known_position = turn, child.known_position or after
        return child

    def set_up(self, node: Node, stones: Mapping[int, int | None], to_play: int | None) -> Node:
        """A new child that gives each of these cells (actions) a colour, or empties it."""
        properties: Properties = {} if to_play is None else {"PL": [COLOUR_LETTERS[to_play]]}
        state = self.position(node).state
        for action, colour in stones.items():
            point = self.game.format_sgf_move(state, action)
            properties.setdefault(SETUP_NAMES[colour], []).append(point)
        return self._added(node, properties)

    def record(self, end: Node | None = None) -> GameRecord:
        """The main line, or the line that ends at `end`. Set-up stones in the middle of it make
        all before them part of the set-up, which keeps the prisoners and the handicap."""
        record, transcript = self.draft(end)
        return concluded(record, transcript.black_value())

    def draft(self, end: Node | None = None, sgf: str = "") -> tuple[GameRecord, Transcript]:
        """`record` before the rules have seen its moves, so that they can check many together."""
        main_line, root = self.main_line(), self.root
        nodes = end.path() if end else main_line
        result = self.result if nodes[-1] is main_line[-1] else Result()
        transcript, turns, bare_moves = Transcript(self.start()), 0, _bare_moves(self.game)
        for node in nodes:
            if len(node.properties) == 1:  # a shortcut for most nodes
                ((name, values),) = node.properties.items()
                if move := bare_moves.get((name, values[0])):
                    transcript.add(move, turns := turns + 1)
                    continue
            is_unread = node.known_turn is None
            turn = self._follow(transcript, node, turns := turns + node.has_turn)
            if transcript.waiting and not self.game.has_fixed_move_names:
                if node.known_position and "PL" not in node.properties:
                    transcript.restart(node.known_position)
                elif is_unread:  # the next move's name needs it, and so does a writer
                    node.known_position = transcript.position()
            if turn and turn.action in LOSING:
                result = Result(float(-colour_sign(turn.colour)), LOSING[turn.action])
        check_game_length(turns)
        return GameRecord(
            self.game,
            transcript.moves,
            result.black_value,
            result.ending,
            black=root.text("PB"),
            white=root.text("PW"),
            comment=root.text("GC"),
            setup=transcript.setup,
            swap=transcript.swap,
            komi=self.komi,
            rules=self.rules,
            margin=result.margin,
            next_colour=transcript.next_colour,
            fen=root.text("FEN"),
            sgf=sgf,
            tally=transcript.checked.tally,
        ), transcript

    def _added(self, parent: Node, properties: Properties, turn: Turn | None = None) -> Node:
        child = Node(parent, properties)
        child.known_turn = turn
        try:
            self.position(child)
        except InputError:
            child.delete()
            raise
        return child

    def _follow(self, transcript: Transcript, node: Node, number: int = 0) -> Turn | None:
        place = f"move {number}" if number else ""
        if node.has_setup:
            before = transcript.position()
            stones, mover = _set_up(before, node), _next_mover(node)
            transcript.restart(set_up_of(self.start(), stones, before.tally_so_far()))
            transcript.setup, transcript.swap = len(stones), None
            transcript.next_colour = (
                before.to_play if mover is None and _is_turn_known(node) else mover
            )
        try:
            turn = node.known_turn or self._read_turn(node, transcript)
        except InputError as error:
            raise InputError(f"{place}: {error}" if place else error) from error
        if turn is None or turn.action in LOSING:
            pass
        elif turn.action == "pass":
            transcript.next_colour = 1 - turn.colour
        elif isinstance(turn.action, str):
            self._swap(
                transcript, "sides" if turn.action == "swap-sides" else "pieces", node, place
            )
        else:
            transcript.add(Move(turn.colour, turn.action), number)
        if "PL" in node.properties and (letter := node.text("PL").upper()[:1]) in ("B", "W"):
            transcript.next_colour = COLOUR_LETTERS.index(letter)
        return turn

    def _read_turn(self, node: Node, transcript: Transcript) -> Turn | None:
        if not node.has_turn:
            return None
        colour = BLACK if "B" in node.properties else WHITE
        word = (text := node.text(COLOUR_LETTERS[colour])).lower()
        action: int | Word
        if word in ("", "pass"):
            action = "pass" if self.game.pass_action is None else self.game.pass_action
        elif word in ("resign", "forfeit"):
            action = word
        elif word.startswith("swap"):
            colour, action = WHITE, self._swap_meant(word, node)
        else:
            action = self.game.parse_sgf_move(transcript.state_for(colour), text)
        node.known_turn = Turn(colour, action)
        return node.known_turn

    def _swap_meant(self, word: str, node: Node) -> Word:
        """Benzene's scripts and older HexGuis write swap-pieces for a swap of sides. The next
        move shows which it was; HexGui's versions ran from 1.0 through 0.9 to 0.10, which first
        moved the stone."""
        if word != "swap-pieces":
            return "swap-sides"
        program = self.root.text("AP")
        next_mover = _next_mover(node.children[0]) if node.children else None
        if next_mover is None or re.match(r"HexGui:0\.\d\d", program):
            is_old = re.match(r"HexGui:(0\.\d|1\.0)(?!\d)|Hex-benzene", program)
            return "swap-sides" if is_old else "swap-pieces"
        return "swap-sides" if next_mover == WHITE else "swap-pieces"

    def _swap(self, transcript: Transcript, swap: Swap, node: Node, place: str) -> None:
        game, moves, place = self.game, transcript.moves, place or "illegal move"
        earlier = [each for each in node.path()[:-1] if each.has_turn or each.has_setup]
        is_second = len(earlier) == 1 and not earlier[0].has_setup and not node.has_setup
        if not is_second or [move.colour for move in moves] != [BLACK]:
            raise IllegalMoveError(f"{place}: a swap must be the answer to Black's first move")
        if swap == "pieces":
            if (image := game.colour_swapped(moves[0].action)) is None:
                raise IllegalMoveError(
                    f"{place}: pieces cannot be swapped on a {game.size_text} board"
                )
            transcript.restart(self.start())
            transcript.add(Move(WHITE, image))
        transcript.swap = swap


def _checked(komi: float | None) -> float | None:
    """Whatever is accepted can be written as KM, and read back."""
    if komi is not None and not abs(komi) <= LARGEST_KOMI:
        raise InputError(f"unacceptable komi: the limit is {LARGEST_KOMI:,} either way")
    return komi and round(komi, 4)


def concluded(draft: GameRecord, black_value: float | None) -> GameRecord:
    """With the rules' result, if they have ended the game: benzene's winners resign too. But in a
    game of territory the players' own result knows of dead stones."""
    if black_value is None or (draft.game.territory and draft.black_value is not None):
        return draft
    return replace(draft, black_value=black_value, ending="rules")


@lru_cache(maxsize=64)
def _bare_moves(game: Game) -> dict[tuple[str, str], Move]:
    """By a property's name and value."""
    state, actions = start_of(game, None).state, range(game.num_actions * game.has_fixed_move_names)
    return {
        (letter, game.format_sgf_move(state, action)): Move(colour, action)
        for colour, letter in enumerate(COLOUR_LETTERS)
        for action in actions
    }


def _next_mover(node: Node) -> int | None:
    """Of the first turn from this node to the next set-up. One may resign out of turn."""
    nodes = takewhile(lambda each: each is node or not each.has_setup, node.onward())
    turns = (each for each in nodes if each.has_turn)
    moves = (each for each in turns if (each.text("B") or each.text("W")).lower() not in LOSING)
    return next((int("B" not in each.properties) for each in moves), None)


def _is_turn_known(node: Node) -> bool:
    """Before this node, from a move or from PL."""
    while node.parent:
        if (node := node.parent).has_turn or "PL" in node.properties:
            return True
    return False


def _set_up(position: Position, node: Node) -> tuple[Move, ...]:
    game = position.game
    stones: dict[int, int | None] = {action: colour for colour, action in position.moves}
    if game.territory and (board := game.stones(position.state)) is not None:
        stones = {cell: int(sign < 0) for cell, sign in enumerate(board.flat) if sign}
    for colour, name in SETUP_NAMES.items():
        for word in filter(None, map(str.strip, node.properties.get(name, ()))):
            for point in points_in(word):
                stones[game.parse_sgf_move(position.state, point)] = colour
    return tuple(Move(colour, action) for action, colour in stones.items() if colour is not None)


def points_in(word: str) -> list[str]:
    """`aa:bc` is a rectangle."""
    if not re.fullmatch(r"[a-z]{2}:[a-z]{2}", word):
        return [word]
    spans = (sorted(map(ord, pair)) for pair in zip(*word.split(":"), strict=True))
    columns, rows = ([chr(code) for code in range(low, high + 1)] for low, high in spans)
    return [column + row for row in rows for column in columns]

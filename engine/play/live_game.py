"""A game in progress: a cursor in a game tree that takes the players' turns and gives the result.

Every front end drives one. `dataclasses.replace` gives a second cursor in the same game.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Self, cast

from ..errors import IllegalMoveError, InputError
from ..games import BLACK, WHITE, Game, colour_sign
from ..games.interface import Cell
from ..games.territory import RuleSet
from ..position import Move, Position
from ..records import sgf
from ..records.game_info import Result
from ..records.node import Node, Properties
from ..records.record import Ending, GameRecord, Swap
from ..records.tree import LOSING, SWAPS, GameTree, Turn, Word
from ..search.evaluators import Evaluator
from .opening_rules import OpeningRule, Standing, Step
from .opening_turns import CHOICES, choice_at, choice_turn, standing_after, swap_in, with_choice
from .verdict import Verdict, final_verdict, foul_in, with_group_toggled

# "swap" moves the stone where the board allows that, and otherwise the players trade sides.
Play = int | Word | Literal["swap"]


def allows_swap(game: Game) -> bool:
    """Komi does the swap rule's job where there is one."""
    return game.territory is None


@dataclass(eq=False)
class LiveGame:
    """Every method either succeeds, or raises InputError and changes nothing."""

    tree: GameTree
    node: Node
    opening_rule: OpeningRule | None = None
    has_move_limit: bool = False  # where no person can stop the game
    judge: Callable[[], Evaluator] | None = None  # of dead stones; without one, all are alive
    assumed: Properties = field(default_factory=dict)  # in the root, but not to be written
    _endings: dict[Node, Verdict] = field(default_factory=dict)  # that the board does not show
    _counts: dict[object, Verdict] = field(default_factory=dict)
    _from_file: set[Node] = field(default_factory=set)

    @classmethod
    def start(cls, game: Game, komi: float | None = None, rules: RuleSet | None = None) -> Self:
        return cls.after(Position.start(game, komi).with_rules(rules))

    @classmethod
    def after(cls, position: Position) -> Self:
        """The position's moves are the first turns, after any that are set-up stones."""
        moves, setup = position.moves, position.setup
        first = next((move.colour for move in moves[setup:]), position.to_play) if setup else None
        record = GameRecord(position.game, moves[:setup], setup=setup, next_colour=first)
        tree = sgf.tree_of(replace(record, komi=position.komi, rules=position.rules))
        if position.ply == setup:
            tree.root.known_position = position
        (live := cls(tree, tree.root)).follow(moves)
        return live

    @classmethod
    def of_tree(cls, tree: GameTree) -> Self:
        """At the end of a file's main line. Taking back its moves does not delete them."""
        live = cls(tree, tree.root, _from_file=set(tree.root.walk()))
        live.go_to(tree.main_line()[-1])
        if (result := tree.result).black_value is not None:
            live._endings[live.node] = Verdict(result.black_value, result.ending, result.margin)
        return live

    @classmethod
    def of_record(cls, record: GameRecord) -> Self:
        return cls.of_tree(sgf.tree_of(record))

    # Where it stands

    @property
    def game(self) -> Game:
        return self.tree.game

    @property
    def position(self) -> Position:
        node = self.node
        return (not node.children and node.known_position) or self.position_at(node)

    def position_at(self, node: Node) -> Position:
        """In a file the colours need not alternate, so the next turn says who is to move."""
        position = self.tree.position(node)
        if node.children:
            with suppress(InputError):
                if (turn := self.tree.turn(node.children[0])) and turn.action not in LOSING:
                    return position.with_turn(turn.colour)
        return position

    def position_for(self, colour: int | None) -> Position:
        """With that colour to move or, for None, whoever's turn it appears to be."""
        if colour is None:
            node, position = self.node, self.position
            is_known = self._last_action() == "pass" or node.children or "PL" in node.properties
            return position.with_turn(
                position.to_play if is_known else self.game.presumed_turn(position.state)
            )
        if self._swap_meant_by(colour) == "swap-sides":
            return self.tree.position(self.node.parent)
        if self._swap_meant_by(colour):
            image = self.game.colour_swapped(self.position.moves[0].action)
            return self.tree.start().with_turn(WHITE).play(image or 0)
        return self.position.with_turn(colour)

    @property
    def turn_nodes(self) -> list[Node]:
        """Up to the cursor, since the last set-up stones. A resignation is no turn."""
        nodes: list[Node] = []
        for node in self.node.path():
            nodes = [] if node.has_setup else nodes
            if (turn := self.turn_at(node)) and turn.action not in LOSING:
                nodes.append(node)
        return nodes

    @property
    def turns(self) -> list[Turn]:
        return [turn for node in self.turn_nodes if (turn := self.turn_at(node))]

    @property
    def positions(self) -> list[Position]:
        """The one before each turn, then the present one."""
        pairs = zip(self.turn_nodes, self.turns, strict=True)
        before = [self.tree.position(node.parent).with_turn(turn.colour) for node, turn in pairs]
        return [*before, self.position]

    def turn_at(self, node: Node) -> Turn | None:
        """As the tree's, with an opening rule's later choices too."""
        return self.tree.turn(node) or choice_at(node)

    def word_at(self, node: Node) -> str:
        """The node's turn as people write it, or "" if it has none."""
        if (turn := self.turn_at(node)) is None:
            return ""
        if isinstance(turn.action, str):
            return "swap" if turn.action in SWAPS else turn.action
        before = self.tree.position(node.parent)
        faced = before if self.game.has_fixed_move_names else before.with_turn(turn.colour)
        return faced.format(turn.action)

    def words(self) -> list[str]:
        return list(map(self.word_at, self.turn_nodes))

    @property
    def swap(self) -> Swap | None:
        """Of the first move."""
        return swap_in(self.turns)

    @property
    def opening_step(self) -> Step | None:
        """What the opening rule asks for next. None once it has had its say."""
        position, rule = self.position, self.opening_rule
        if not rule or position.ply > sum(rule.offers) or position.is_over:
            return None
        return self._standing_after(self.turns).step

    @property
    def can_swap(self) -> bool:
        return bool((step := self.opening_step) and "swap" in step.choices)

    @property
    def has_traded(self) -> bool:
        """The player who began has White now. So the next turn is always that of whoever has the
        colour to move, even where an opening rule has one player place both colours."""
        return self._standing_after(self.turns).has_traded

    def swap_in_words(self) -> str:
        first, second = (name.capitalize() for name in self.game.colour_names)
        if self.swap != "pieces":
            taker, other = ("second", "first") if self.has_traded else ("first", "second")
            return (
                f"The players swapped sides: the {taker} now has {first},"
                f" and the {other} moves next."
            )
        word, mirrored = self.words()[0], self.positions[2]
        return (
            f"{second} swapped: {first}'s stone on {word} became {second}'s on"
            f" {mirrored.format(mirrored.moves[0].action)}, its mirror image."
        )

    def last_turn_of(self, players: Sequence[bool]) -> int | None:
        """Its index in `turns`. The players are marked by the colours that they began with."""
        turns = self.turns
        for at in reversed(range(len(turns))):
            if players[turns[at].colour ^ self._standing_after(turns[:at]).has_traded]:
                return at
        return None

    @property
    def last_cell(self) -> Cell | None:
        """Of the stone that the last turn put down or swapped."""
        action, position = self._last_action(), self.position
        if action is None or action == "pass" or position.last_action is None:
            return None
        before = (
            self.tree.position(self.node.parent) if isinstance(action, int) else self.tree.start()
        )
        return None if action in LOSING else self.game.cell_of(before.state, position.last_action)

    @property
    def verdict(self) -> Verdict | None:
        """None while the game goes on."""
        position, stated, action = self.position, self._endings.get(self.node), self._last_action()
        if position.is_over:
            is_counted = self.game.territory  # the players' count knows of dead stones
            if is_counted and self.judge and not stated:
                if (key := (position, self.judge)) not in self._counts:
                    self._counts[key] = final_verdict(*key)
                return self._counts[key]
            foul = foul_in(self.positions) if self.game.has_fouls else ""
            return stated if is_counted and stated else Verdict(position.black_value, foul=foul)
        if action in LOSING:
            return Verdict(-colour_sign(int("B" not in self.node.properties)), LOSING[action])
        turns = len(self.turns) // 2 if action == "pass" else 0  # which put no stone down
        if not stated and self.has_move_limit and max(position.ply, turns) >= self.game.max_moves:
            return Verdict(0.0, "move limit")
        return stated

    # What players do

    def play(self, move: Play, colour: int | None = None, is_main: bool = True) -> None:
        """A named colour may move at any time, after the end too. Unless `is_main`, the move is
        only tried, and the game's main line stays as it is."""
        position, node = self.position, self.node
        if colour is None and (self.verdict if is_main else position.is_over):
            raise IllegalMoveError("illegal move: the game is over")
        mover = position.to_play if colour is None else colour
        if move == "resign":
            return self.lose(mover, "resignation")
        turn = self._turn_of(move, mover)
        if colour is not None and node.parent and (meant := self._swap_meant_by(colour)):
            if turn.action != "pass":  # so that nothing is left behind by a refusal
                self.position_for(colour).check_legal(int(turn.action))
            self.undo()
            node = self.tree.play(self.node, Turn(WHITE, meant))
        is_later_choice = turn.action in CHOICES and position.ply > 1
        self.node = with_choice(node, turn) if is_later_choice else self.tree.play(node, turn)
        if is_main:
            self._endings.pop(node, None)
            self.promote()

    def parse(self, text: str, colour: int | None = None) -> Play:
        """Raises MalformedMoveError."""
        word = text.lower()
        if word in ("swap", "add-two", *SWAPS) or (word == "pass" and self.game.may_skip_turn):
            return cast(Play, word)
        position = self.position if colour is None else self.position_for(colour)
        return self.game.parse_move(position.state, text)

    def follow(self, moves: Sequence[Move]) -> None:
        """Makes these the game's moves. Those that it has already are not played again."""
        while (made := self.position.moves) != tuple(moves[: len(made)]) and self.undo():
            pass
        for colour, action in moves[self.position.ply :]:
            self.play(action, colour)

    def lose(self, colour: int, ending: Ending) -> None:
        """By resignation, on time or by forfeit. It stands here, but never against a win."""
        if not self.position.is_over:
            self._endings[self.node] = Verdict(float(-colour_sign(colour)), ending)

    def toggle_dead(self, cell: Cell) -> None:
        """Overrules the judge on one group, in a game that has been counted."""
        verdict, key = self.verdict, (self.position, self.judge)
        if not verdict or key not in self._counts:
            raise InputError("groups are marked once both players have passed")
        self._counts[key] = with_group_toggled(self.position, verdict, cell)

    def resume(self) -> None:
        """Takes back a loss that is not on the board."""
        self._endings.pop(self.node, None)

    def undo(self) -> bool:
        """Takes back one turn, if there is any. What has notes or variations stays in the tree."""
        if not (nodes := self.turn_nodes) or not (parent := (last := nodes[-1]).parent):
            return False
        self._endings.pop(last, None)
        if not last.children and len(last.properties) == 1 and last not in self._from_file:
            last.delete()
        self.node = parent
        return True

    def go_to(self, node: Node) -> None:
        self.tree.position(node)
        self.node = node

    def promote(self) -> None:
        """Makes this the main line. A file's result stays with the line that it is of."""
        if all(node.parent.children[0] is node for node in self.node.path() if node.parent):
            return
        end = self.tree.main_line()[-1]
        self.node.promote()
        if stated := self.tree.root.text("RE"):
            end.add_comment(f"Result: {stated}")
            self.tree.root.set_text("RE", "")

    # As a file

    def record(self, black: str = "", white: str = "") -> GameRecord:
        """The line up to the cursor, with the players by the colours that they began with."""
        position, swap = self.position, self.swap
        black, white = (white, black) if self.has_traded else (black, white)
        record = GameRecord(
            self.game,
            position.moves,
            black=black,
            white=white,
            setup=position.setup,
            tally=position.tally,
            swap=swap,
            komi=position.komi,
            rules=position.rules,
            fen=self.tree.root.text("FEN"),
        )
        return verdict.applied_to(record) if (verdict := self.verdict) else record

    def sgf_text(self) -> str:
        """The whole tree. A result that the file did not state is added once there is one."""
        tree, line, kept = self.tree, self.tree.main_line(), self.tree.root.properties
        is_as_read = self._from_file.issuperset(line) and not self._endings
        is_open = "RE" not in kept and not is_as_read
        verdict = replace(self, node=self._ending_of(line)).verdict if is_open else None
        tree.root.properties = {n: v for n, v in kept.items() if self.assumed.get(n) != v}
        try:
            if verdict:
                tree.result = Result(*verdict[:3])
            return sgf.text_of(tree)
        finally:
            tree.root.properties = kept

    def _ending_of(self, line: list[Node]) -> Node:
        """Moves that were only tried may follow a resignation."""
        return next((node for node in line if node in self._endings), line[-1])

    def _last_action(self) -> int | Word | None:
        return turn.action if (turn := self.tree.turn(self.node)) else None

    def _standing_after(self, turns: Sequence[Turn]) -> Standing:
        return standing_after(turns, None if self.position.setup else self.opening_rule)

    def _turn_of(self, move: Play, mover: int) -> Turn:
        if move == "swap" or move in SWAPS or move == "add-two":
            return choice_turn(move, self.position, self.opening_rule, self.opening_step)
        if move == "pass" and not self.game.may_skip_turn:
            raise IllegalMoveError(f"illegal move: {self.game.name} has no pass")
        return Turn(mover, move)

    def _swap_meant_by(self, colour: int) -> Word | None:
        """HexGui's swap moves the stone, and Black is next. Benzene's has the same name, but leaves
        the stone, and White is next. This is the other reading, if that colour's move shows it."""
        meant: Word = "swap-pieces" if colour == BLACK else "swap-sides"
        is_open = self._last_action() in SWAPS and self.game.colour_swapped(0) is not None
        return meant if is_open and meant != self._last_action() else None

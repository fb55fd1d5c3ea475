"""Good and bad GTP commands in any order, against a plain model of a Hex board."""

import re
from functools import cache

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support import SMALL_TREE
from support.mutations import ODD_WORDS

from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.server import Server

SETTINGS = Settings(max_simulations=8, max_memory=SMALL_TREE, num_threads=1)
SIZES = ("3", "4")
ODD = st.sampled_from([word for word in ODD_WORDS if word.isprintable() and word not in "0 #"])
COLOURS = st.sampled_from(["b", "w", "B", "white", "BLACK", "red", "1"])
CELLS = st.sampled_from([f"{column}{row}" for column in "abcDe" for row in range(6)])


def colour_of(word):
    return word[0].upper() if word.lower() in ("b", "w", "black", "white") else None


@cache
def shared_server():
    """One for all examples, since making its engine takes longer than they do."""
    replies = []
    return Server(lambda: Engine("hex", "4", None, SETTINGS), replies.append), replies


def text_of(reply, number):
    sign, text = re.fullmatch(rf"([=?]){number} (.*)\n\n", reply, re.DOTALL).groups()
    assert "\n\n" not in text and "internal error" not in text and (text or sign == "=")
    return text if sign == "=" else None


class Conversation(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.size, self.moves, self.lag, self.count = 4, [], "0.3", 0
        assert self.ask("boardsize 4") == self.ask("param lag_margin 0.3") == ""

    def ask(self, line):
        """The text of the one reply, or None for a refusal."""
        return self.ask_all(line)[0]

    def ask_all(self, *lines):
        (server, replies), numbered = shared_server(), dict(enumerate(lines, self.count + 1))
        self.count += len(lines)
        replies.clear()
        server.serve([f"{number} {line}" for number, line in numbered.items()])
        return [text_of(*pair) for pair in zip(replies, numbered, strict=True)]

    @property
    def cells(self):
        return [f"{column}{row + 1}" for row in range(self.size) for column in "abcd"[: self.size]]

    @property
    def free(self):
        return set(self.cells) - {cell for _, cell in self.moves}

    @property
    def winner(self):
        for colour, axis in (("B", 0), ("W", 1)):
            own = {(int(c[1]) - 1, ord(c[0]) - ord("a")) for who, c in self.moves if who == colour}
            reached = [cell for cell in own if cell[axis] == 0]
            for row, column in reached:
                steps = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1))
                reached += own & {(row + r, column + c) for r, c in steps} - set(reached)
            if any(cell[axis] == self.size - 1 for cell in reached):
                return colour
        return None

    @rule(colour=COLOURS, cell=CELLS)
    def play(self, colour, cell):
        is_legal = bool(colour_of(colour)) and cell.lower() in self.free
        assert (self.ask(f"play {colour} {cell}") == "") == is_legal
        self.moves += [(colour_of(colour), cell.lower())] * is_legal

    @rule(colour=COLOURS, times=st.integers(1, 4))
    def genmove(self, colour, times):
        for _ in range(times):
            move = self.ask(f"genmove {colour}")
            if not colour_of(colour) or self.winner:
                assert move == (colour_of(colour) and "resign")
                return
            assert move in self.free
            self.moves.append((colour_of(colour), move))

    @rule(cells=st.lists(CELLS, max_size=5))
    def play_game(self, cells):
        names = [cell.lower() for cell in cells]
        is_legal = len(set(names) & set(self.cells)) == len(names)
        assert (self.ask(" ".join(["play-game", *cells])) == "") == is_legal
        if is_legal:
            self.moves = [("BW"[index % 2], name) for index, name in enumerate(names)]

    @rule()
    def undo(self):
        assert self.ask("undo") == ""
        del self.moves[-1:]

    @rule(size=st.sampled_from([*SIZES, "0", "33", "4 4 4"]) | ODD)
    def boardsize(self, size):
        assert (self.ask(f"boardsize {size}") == "") == (size in SIZES)
        if size in SIZES:
            self.size, self.moves = int(size), []

    @rule(value=st.sampled_from(["0.5", "2", "-1", "nan", "3601", "soon", "1 2"]))
    def set_parameter(self, value):
        is_valid = value in ("0.5", "2")
        assert (self.ask(f"param lag_margin {value}") == "") == is_valid
        self.lag = value if is_valid else self.lag

    @rule(
        name=st.sampled_from(
            ["undo", "clear_board", "play", "showboard", "nn_load", "loadsgf", "x"]
        ),
        word=ODD,
    )
    def misuse(self, name, word):
        assert self.ask(f"{name} {word}") is None

    @rule(line=st.sampled_from(["reg_genmove b", "nn_evaluate", "printsgf", "nn_load hex"]))
    def look(self, line):
        assert self.ask(line) is not None

    @invariant()
    def the_engine_agrees(self):
        board, legal, score, lag = self.ask_all(
            "showboard", "all_legal_moves", "final_score", "param lag_margin"
        )
        rows = re.findall(r"\\(.*)\\", board)
        stones = {cell: colour for colour, cell in self.moves}
        assert " ".join(rows).split() == [stones.get(cell, ".") for cell in self.cells]
        assert set(legal.split()) == {"resign", *self.free}
        assert score == (f"{self.winner}+" if self.winner else "cannot score")
        assert lag == self.lag


Conversation.TestCase.settings = settings(stateful_step_count=25)
TestConversation = Conversation.TestCase

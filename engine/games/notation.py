"""The part of a game that people and files see: move names and pictures."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np

from .core import COLOUR_NAMES, Cell, Core, State


class Notation(Core):
    """All of it runs on the host."""

    sgf_number: ClassVar[int | None] = None  # SGF's GM property
    record_suffix: ClassVar[str] = ".sgf"  # of the files in which its games are saved
    # True if a move is written the same in every position, which makes records quicker to read.
    has_fixed_move_names: ClassVar[bool] = False
    # True if each move is a cell like `a3`, in SGF too, so that a list may run them together.
    has_plain_cell_names: ClassVar[bool] = False
    # True if winners resign too, so that a record's result may differ from its board's.
    winners_resign: ClassVar[bool] = False
    colour_names: ClassVar[tuple[str, str]] = COLOUR_NAMES  # what people call BLACK and WHITE
    rules_text: ClassVar[str] = ""  # a few sentences for someone who has never played
    board_style: ClassVar[Literal["squares", "intersections", "hexagons", "rack"]] = "squares"

    # Text

    @property
    def gtp_colours(self) -> tuple[str, str]:
        """GTP knows only black and white. Under other names, black is who moves first."""
        return self.colour_names if set(self.colour_names) == set(COLOUR_NAMES) else COLOUR_NAMES

    @abstractmethod
    def parse_move(self, state: State, text: str) -> int:
        """The action that `text` names, legal or not. Raises MalformedMoveError."""

    def parse_sgf_move(self, state: State, text: str) -> int:
        return self.parse_move(state, text)

    @abstractmethod
    def format_move(self, state: State, action: int) -> str: ...

    def format_sgf_move(self, state: State, action: int) -> str:
        return self.format_move(state, action)

    @abstractmethod
    def draw(self, state: State) -> str:
        """The board as text, with no empty line."""

    def explain_illegal(self, state: State, action: int) -> str:
        """A word or two on why `legal` excludes this action."""
        return "against the rules"

    def listing_order(self) -> list[int]:
        """The order in which actions are shown to people."""
        return list(range(self.num_actions))

    # Pictures. A game without them is shown as text.

    def existing_cells(self) -> np.ndarray:
        """[height, width] mask, for a board that does not fill its rectangle."""
        return np.ones((self.height, self.width), bool)

    @property
    def has_goal_edges(self) -> bool:
        """True if top and bottom are drawn in Black's colour, and left and right in White's."""
        return self.board_style == "hexagons" and bool(self.existing_cells().all())

    def stones(self, state: State) -> np.ndarray | None:
        """[height, width]: +1 for Black's stones, -1 for White's and 0 for empty cells."""
        return None

    def cell_of(self, state: State, action: int) -> Cell | None:
        """Where the move puts a stone, if it does."""
        return None

    def winning_line(self, state: State) -> list[Cell]:
        """The stones that won a finished game, in order along their line."""
        return []

    def column_names(self) -> list[str]:
        return [str(column + 1) for column in range(self.width)]

    def row_names(self) -> list[str]:
        """From the top."""
        return [str(row + 1) for row in range(self.height)]

"""An opening book: positions that have been searched deeply, and what follows from them."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..games import BLACK, WHITE, Game, colour_sign, make_game
from ..games.territory import komi_or_default
from ..position import Move, Position
from ..support.files import read_text, write_atomically
from ..support.tensors import check_version

KIND, VERSION = "book", 1
EVEN_MARGIN = 0.06  # openings this close in value to the most even one are all played
EQUAL_MARGIN = 0.02  # and so are moves this close to the best
SEARCH_IN_GAMES = 64  # how many games' results a searched value is worth

Line = tuple[Move, ...]


class Entry(NamedTuple):
    """What a search found. Values are Black's."""

    value: float
    to_play: int
    moves: dict[int, float]  # those worth considering, by action


@dataclass
class Book:
    """Of the lines that are equal by symmetry it holds only the `canonical` one."""

    game: Game
    network: str  # a digest of the weights that made it
    simulations: int
    entries: dict[Line, Entry] = field(default_factory=dict)
    trials: dict[Line, tuple[float, int]] = field(default_factory=dict)  # Black's points, games
    _values: dict[Line, float] = field(default_factory=dict)

    def canonical(self, line: Line) -> Line:
        orders = self.game.symmetries()[:, [move.action for move in line]].tolist()
        return tuple(Move(move.colour, a) for move, a in zip(line, min(orders), strict=True))

    def add(self, line: Line, entry: Entry) -> None:
        self.entries[line] = entry
        self._values.clear()

    def add_trials(self, line: Line, points: float, games: int) -> None:
        self.trials[line] = points, games
        self._values.clear()

    def value(self, line: Line) -> float:
        """Black's in a canonical line, with both sides following the book to its end."""
        if line not in self._values:
            entry = self.entries[line]
            values = (value for _, value in self.choices(line))
            searched = (max, min)[entry.to_play](values, default=entry.value)
            points, games = self.trials.get(line, (0, 0))
            total = SEARCH_IN_GAMES * searched + 2 * points - games
            self._values[line] = total / (SEARCH_IN_GAMES + games)
        return self._values[line]

    def choices(self, line: Line) -> Iterator[tuple[Line, float]]:
        """Each canonical line one move longer, in the book or not yet, with Black's value."""
        entry = self.entries[line]
        for action, value in entry.moves.items():
            after = self.canonical((*line, Move(entry.to_play, action)))
            yield after, self.value(after) if after in self.entries else value

    def value_of(self, position: Position) -> float | None:
        """For the side to move."""
        return self._value_after(position, ())

    def move_values(self, position: Position) -> dict[int, float]:
        """For the side to move, of the moves that lead to positions in the book."""
        if self.value_of(position) is None:
            return {}
        turns = ((Move(position.to_play, action),) for action in position.legal_actions)
        found = {turn[0].action: self._value_after(position, turn) for turn in turns}
        return {action: value for action, value in found.items() if value is not None}

    def even_opening(self, position: Position, lots: random.Random) -> int | None:
        """Under the swap rule."""
        leans = {action: -abs(value) for action, value in self.move_values(position).items()}
        return _one_of_the_best(leans, EVEN_MARGIN, lots)

    def best_move(self, position: Position, lots: random.Random) -> int | None:
        """None unless the book has looked into the best move."""
        values, value = self.move_values(position), self.value_of(position)
        if value is None or max(values.values(), default=-2) < value - EQUAL_MARGIN:
            return None
        return _one_of_the_best(values, EQUAL_MARGIN, lots)

    def _value_after(self, position: Position, turns: Line) -> float | None:
        game, line, sign = self.game, (*position.moves, *turns), colour_sign(position.to_play)
        if position.game != game or position.rules or position.komi != komi_or_default(game):
            return None
        to_play = position.to_play
        if line and line[0].colour == WHITE and game.colour_swapped(0) is not None:  # a swap
            line = tuple(Move(1 - colour, game.colour_swapped(a) or 0) for colour, a in line)
            sign, to_play = -sign, 1 - to_play
        entry = self.entries.get(line := self.canonical(line))
        return sign * self.value(line) if entry and (turns or entry.to_play == to_play) else None

    def positions(self) -> dict[Line, Position]:
        found: dict[Line, Position] = {(): Position.start(self.game)}
        for line in filter(None, sorted(self.entries, key=len)):
            found[line] = found[line[:-1]].play(line[-1].action)
        return found

    def save(self, path: Path) -> None:
        """JSON with a position a line, in Black's win rates."""
        names: dict[Line, str] = {(): ""}
        rows, positions = [], self.positions()
        for line in sorted(self.entries, key=lambda line: (len(line), line)):
            if line:
                word = positions[line[:-1]].format(line[-1].action)
                names[line] = f"{names[line[:-1]]} {word}".strip()
            value, _, moves = self.entries[line]
            rates = {positions[line].format(action): _rate(v) for action, v in moves.items()}
            figures = [_rate(value), rates, *self.trials.get(line, ())]
            rows.append(f"{json.dumps(names[line])}: {json.dumps(figures)}")
        header = {"kind": KIND, "version": VERSION, "game": self.game.name}
        header |= {"size": self.game.size_text, "network": self.network}
        opening = json.dumps(header | {"simulations": self.simulations}).removesuffix("}")
        write_atomically(path, opening + ', "positions": {\n' + ",\n".join(rows) + "\n}}\n")


Books = Callable[[Game], Book | None]


def no_books(game: Game) -> None:
    return None


def read_book(path: Path) -> Book:
    """Raises InputError."""
    text = read_text(path)
    try:
        content = json.loads(text)
        if content["kind"] != KIND:
            raise ValueError(f"it is a {content['kind']} file")
        check_version(path, KIND, content["version"], VERSION)
        game = make_game(content["game"], content["size"])
        book = Book(game, str(content["network"]), int(content["simulations"]))
        positions = {"": Position.start(game)}
        for name in sorted(content["positions"], key=len):
            rate, moves, *trials = content["positions"][name]
            before, _, word = name.rpartition(" ")
            position = positions[name] = (
                positions[before].play_text(word) if name else positions[""]
            )
            values = {game.parse_move(position.state, w): _value(r) for w, r in moves.items()}
            if not values.keys() <= set(position.legal_actions):
                raise ValueError(f"a move after {name!r} is illegal")
            book.add(position.moves, Entry(_value(rate), position.to_play, values))
            if trials:
                points, games = trials
                _value(points / max(games, 1e-9))
                book.add_trials(position.moves, float(points), int(games))
    except (
        AttributeError,
        KeyError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or is not a plyzero book: {cause}") from error
    return book


def cached_book(path: Path) -> Book:
    """Read again only when the file has changed."""
    return _cached_book(path, path.stat().st_mtime_ns if path.is_file() else 0)


@lru_cache(maxsize=16)
def _cached_book(path: Path, _modified: int) -> Book:
    return read_book(path)


def swap_map(book: Book) -> dict[int, float]:
    """Black's win rate after each first move, if White does not swap."""
    values = book.move_values(Position.start(book.game).with_turn(BLACK))
    return {action: (1 + value) / 2 for action, value in values.items()}


def _one_of_the_best(scores: dict[int, float], margin: float, lots: random.Random) -> int | None:
    best = max(scores.values(), default=0)
    return lots.choice([a for a, s in scores.items() if s >= best - margin]) if scores else None


def _rate(value: float) -> float:
    return round((1 + value) / 2, 3)


def _value(rate: float) -> float:
    if not 0 <= rate <= 1:
        raise ValueError(f"{rate} is no win rate")
    return 2 * rate - 1

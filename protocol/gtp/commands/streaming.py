"""Analysis that streams while the search runs: Leela Zero's and KataGo's commands."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ....engine.errors import InputError
from ...katago_figures import move_figures, root_figures
from ..reports import ON_REQUEST, info_line, kata_graphics, listed_moves
from .table import COLOURS, Context, command, parse_colour, parse_count

if TYPE_CHECKING:
    from ....engine.search.report import Report
    from ....engine.search.searcher import Control

DEFAULT_CENTISECONDS = 50
SHORTEST_CENTISECONDS = 5
OF_ROOT, OF_MOVES = ("ownership", "ownershipStdev"), ("movesOwnership", "movesOwnershipStdev")
FLAGS = ("rootInfo", *OF_ROOT, *ON_REQUEST)


@dataclass
class _Stream:
    context: Context
    as_floats: bool
    colour: int | None = None
    centiseconds: int = DEFAULT_CENTISECONDS
    fewest: int = 0
    most: int | None = None
    flags: set[str] = field(default_factory=set)
    avoids: list[tuple[int, set[int], int]] = field(default_factory=list)  # colour, moves, depth
    allows: list[tuple[int, set[int], int]] = field(default_factory=list)  # they add to each other

    def control(self, interrupted: Callable[[], bool]) -> "Control":
        import numpy as np

        position = self.context.engine.session.live.position_for(self.colour)
        depths = np.zeros((2, position.game.num_actions), np.int32)
        for colour, _, depth in self.allows:
            depths[colour] = np.maximum(depths[colour], depth)
        for colour, actions, _ in self.allows:
            depths[colour, list(actions)] = 0
        for colour, actions, depth in self.avoids:
            depths[colour, list(actions)] = np.maximum(depths[colour, list(actions)], depth)
        seconds = max(self.centiseconds, SHORTEST_CENTISECONDS) / 100
        control = replace(self.context.control(interrupted), watch=self.send, watch_seconds=seconds)
        control = replace(control, measures_ownership=self._wants(*OF_ROOT, *OF_MOVES))
        must_move = any(colour == position.to_play and depth for colour, _, depth in self.allows)
        control = control.avoiding(depths, position.to_play, must_move)
        if not position.is_over:
            control.permitted(position)  # refuses before the stream has begun
        return control

    def send(self, report: "Report") -> None:
        engine, moves = self.context.engine, listed_moves(report, self.fewest, self.most)
        options = engine.katago.configuration.options
        sign = options.sign_for(report.position.to_play)
        listed = move_figures(report, moves, sign, options.analysisPVLen, engine.swap_word)
        if self._wants(*OF_MOVES):
            for figures, move in zip(listed, moves, strict=True):
                figures |= self._ownership(report, move.action, sign, OF_MOVES)
        line = info_line(listed[: self.most], self.as_floats, self.flags)
        if "rootInfo" in self.flags and self.as_floats:
            root = root_figures(report, sign)
            line += f" rootInfo visits {report.simulations}"
            line += "".join(f" {key} {value:.4f}" for key, value in root.items())
        if self._wants(*OF_ROOT):
            boards = self._ownership(report, -1, sign, OF_ROOT)
            line += "".join(f" {key} {text}" for key, text in boards.items())
        self.context.stream(line + "\n")

    def _wants(self, *keys: str) -> bool:
        has_owners = self.as_floats and bool(self.context.engine.session.game.territory)
        return has_owners and not self.flags.isdisjoint(keys)

    def _ownership(
        self, report: "Report", row: int, sign: int, keys: tuple[str, str]
    ) -> dict[str, str]:
        """The mean and the deviation, under those of the `keys` that were asked for."""
        if report.ownership:
            mean, deviation = (each[row] for each in report.ownership)
        else:  # there was no search
            mean = self.context.engine.ownership(report.position)
            deviation = 0 * abs(mean)
        boards = zip(keys, (sign * mean, deviation), strict=True)
        return {
            key: " ".join(f"{share:.3f}" for share in board.ravel().tolist())
            for key, board in boards
            if key in self.flags
        }


def _parse(context: Context, arguments: tuple[str, ...], as_floats: bool) -> _Stream:
    stream, words = _Stream(context, as_floats), deque(arguments)
    if words and words[0].lower() in COLOURS:
        stream.colour = parse_colour(context, words.popleft())
    if words and words[0].isdecimal():
        words.appendleft("interval")
    while words:
        key = words.popleft()
        count = 3 if key in ("avoid", "allow") else 1
        if len(words) < count:
            raise InputError(f"{key} needs {'COLOUR MOVES DEPTH' if count == 3 else 'a value'}")
        values = [words.popleft() for _ in range(count)]
        if key == "interval":
            stream.centiseconds = parse_count(key, values[0])
        elif key == "minmoves":
            stream.fewest = parse_count(key, values[0])
        elif key == "maxmoves":
            stream.most = parse_count(key, values[0], low=1)
        elif key in FLAGS:
            stream.flags |= {key} if values[0] == "true" else set()
        elif key in ("avoid", "allow"):
            (stream.avoids if key == "avoid" else stream.allows).append(_listed(stream, *values))
        else:
            raise InputError(f"unknown analysis option {key!r}")
    return stream


def _listed(stream: _Stream, colour: str, moves: str, depth: str) -> tuple[int, set[int], int]:
    position = stream.context.engine.session.live.position_for(stream.colour)
    named = {position.game.parse_move(position.state, text) for text in moves.split(",") if text}
    return parse_colour(stream.context, colour), named, parse_count("the depth", depth)


def _analyse(stream: _Stream) -> None:
    context = stream.context
    control = stream.control(context.input_arrived)
    context.stream("")
    context.engine.analyse_until(stream.colour, control)


def _choose(stream: _Stream, plays: bool = True, is_cancellable: bool = False) -> str:
    context = stream.context
    engine, earlier = context.engine, context.engine.session.last_report
    colour = engine.session.live.position_for(stream.colour).to_play
    control = stream.control(context.input_arrived if is_cancellable else context.interrupted)
    context.stream("")
    choose = engine.generate_move if plays else engine.choose_move
    move = choose(colour, context.received_at, control)
    if (report := engine.session.last_report) and report is not earlier:
        stream.send(report)
    if plays:
        context.ponder()
    return f"play {'cancelled' if is_cancellable and context.input_arrived() else move}"


@command("lz-analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def lz_analyze(context: Context, *words: str) -> None:
    """Report every INTERVAL centiseconds until any input. Keys: `interval`, `minmoves`,
    `maxmoves`, and `avoid` or `allow COLOUR MOVES DEPTH`."""
    _analyse(_parse(context, words, as_floats=False))


@command("kata-analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def kata_analyze(context: Context, *words: str) -> None:
    """As `lz-analyze`, in floats. It also takes `true` after `rootInfo`, `pvVisits`,
    `noResultValue` and, in Go, `ownership` and `movesOwnership`, each also with `Stdev`."""
    _analyse(_parse(context, words, as_floats=True))


@command("lz-genmove_analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def lz_genmove_analyze(context: Context, *words: str) -> str:
    """`genmove` with the reports of `lz-analyze`. The last line is `play MOVE`."""
    return _choose(_parse(context, words, as_floats=False))


@command("kata-genmove_analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def kata_genmove_analyze(context: Context, *words: str) -> str:
    """`genmove` with the reports of `kata-analyze`. The last line is `play MOVE`."""
    return _choose(_parse(context, words, as_floats=True))


@command("kata-search_analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def kata_search_analyze(context: Context, *words: str) -> str:
    """The same, but the move is not played."""
    return _choose(_parse(context, words, as_floats=True), plays=False)


@command("kata-search_analyze_cancellable [COLOUR] [INTERVAL] [KEY VALUE]...")
def kata_search_analyze_cancellable(context: Context, *words: str) -> str:
    """The same, but any input ends it with `play cancelled`."""
    return _choose(_parse(context, words, as_floats=True), plays=False, is_cancellable=True)


@command("gogui-gfx-analyze [COLOUR]")
def graphics_analyze(context: Context, colour: str | None = None) -> str:
    """Draw the search on HexGui's board until it is interrupted, or the position is proven."""
    mover = None if colour is None else parse_colour(context, colour)
    control = context.control(context.input_arrived)
    control = replace(control, watch=lambda report: context.draw(kata_graphics(report)))
    report = context.engine.analyse_until(mover, control, waits=False)
    return report.summary() if report else "the game is over"

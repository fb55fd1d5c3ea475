"""Analysis that streams while the search runs: Leela Zero's and KataGo's commands."""

from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ....engine.errors import InputError
from ..reports import info_line, kata_graphics, listed_moves, win_rate
from .table import COLOURS, Context, command, parse_colour, parse_count

if TYPE_CHECKING:
    from ....engine.search.report import Report

DEFAULT_CENTISECONDS = 50
SHORTEST_CENTISECONDS = 5
# KataGo's requests for figures that this engine does not have.
IGNORED_KEYS = {
    "ownershipStdev",
    "movesOwnership",
    "movesOwnershipStdev",
    "pvVisits",
    "pvEdgeVisits",
}


@dataclass
class _Stream:
    context: Context
    as_floats: bool
    colour: int | None = None
    centiseconds: int = DEFAULT_CENTISECONDS
    fewest: int = 0
    most: int | None = None
    root_info: bool = False
    ownership: bool = False
    excluded: set[int] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return max(self.centiseconds, SHORTEST_CENTISECONDS) / 100

    def send(self, report: "Report") -> None:
        moves = listed_moves(report, self.fewest, self.most)
        outlook = self.context.engine.outlook(report, moves) if self.as_floats else None
        line = info_line(report, moves, self.as_floats, outlook and outlook.leads)
        if self.root_info and self.as_floats:
            line += f" rootInfo visits {report.simulations} winrate {win_rate(report.value):.4f}"
            line += f" scoreLead {outlook.lead:.1f}" if outlook else ""
        if self.ownership and outlook:
            line += " ownership " + " ".join(f"{share:.3f}" for share in outlook.ownership.flat)
        self.context.stream(line + "\n")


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
        elif key == "rootInfo":
            stream.root_info = values[0] == "true"
        elif key == "ownership":
            stream.ownership = values[0] == "true"
        elif key in ("avoid", "allow"):
            stream.excluded |= _excluded(stream, key, *values)
        elif key not in IGNORED_KEYS:
            raise InputError(f"unknown analysis option {key!r}")
    return stream


def _excluded(stream: _Stream, key: str, colour: str, moves: str, depth: str) -> set[int]:
    """Only the first move is restricted, whatever the depth."""
    position = stream.context.engine.session.live.position_for(stream.colour)
    named = {position.game.parse_move(position.state, text) for text in moves.split(",") if text}
    if (
        not parse_count("the depth", depth)
        or parse_colour(stream.context, colour) != position.to_play
    ):
        return set()
    return named if key == "avoid" else set(position.legal_actions) - named


def _analyse(stream: _Stream) -> None:
    context = stream.context
    engine = context.engine
    context.stream("")
    engine.analyse_until(
        context.input_arrived, stream.colour, stream.send, stream.seconds, stream.excluded
    )


def _play(stream: _Stream) -> str:
    context = stream.context
    engine = context.engine
    colour = engine.session.live.position_for(stream.colour).to_play
    context.stream("")
    earlier = engine.session.last_report
    move = engine.generate_move(
        colour,
        context.received_at,
        context.interrupted,
        stream.send,
        stream.seconds,
        stream.excluded,
    )
    if (report := engine.session.last_report) and report is not earlier:
        stream.send(report)
    context.ponder()
    return f"play {move}"


@command("lz-analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def lz_analyze(context: Context, *words: str) -> None:
    """Report every INTERVAL centiseconds until any input. Keys: `interval`, `minmoves`,
    `maxmoves`, and `avoid` and `allow`, which apply to the first move only."""
    _analyse(_parse(context, words, as_floats=False))


@command("kata-analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def kata_analyze(context: Context, *words: str) -> None:
    """As `lz-analyze`, in floats. It also takes `rootInfo true` and, in Go, `ownership true`."""
    _analyse(_parse(context, words, as_floats=True))


@command("lz-genmove_analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def lz_genmove_analyze(context: Context, *words: str) -> str:
    """`genmove` with the reports of `lz-analyze`. The last line is `play MOVE`."""
    return _play(_parse(context, words, as_floats=False))


@command("kata-genmove_analyze [COLOUR] [INTERVAL] [KEY VALUE]...")
def kata_genmove_analyze(context: Context, *words: str) -> str:
    """`genmove` with the reports of `kata-analyze`. The last line is `play MOVE`."""
    return _play(_parse(context, words, as_floats=True))


@command("gogui-gfx-analyze [COLOUR]")
def graphics_analyze(context: Context, colour: str | None = None) -> str:
    """Draw the search on HexGui's board until it is interrupted, or the position is proven."""
    report = context.engine.analyse_until(
        context.input_arrived,
        None if colour is None else parse_colour(context, colour),
        lambda report: context.draw(kata_graphics(report)),
        DEFAULT_CENTISECONDS / 100,
        waits=False,
    )
    return report.summary() if report else "the game is over"

"""A match game as it is written down: with its date, its clocks and each move's time."""

import re
from dataclasses import replace

from ...engine.play.clock import Clock
from ...engine.records import sgf
from ...engine.records.chess import pgn
from ...engine.records.node import Node, escaped
from ...engine.records.record import GameRecord
from .ratings import Result
from .referee import PlayedGame, TimedMove


def scoresheet(game: PlayedGame) -> GameRecord:
    tree, is_pgn = sgf.tree_of(game.record), game.record.game.record_suffix == ".pgn"
    tree.root.set_text("DT", game.date.isoformat().replace("-", "." if is_pgn else "-"))
    tree.root.set_text("RO", str(game.number + 1))
    (_add_tags if is_pgn else _add_properties)(tree.root, game)
    for node, move in zip(reversed(tree.main_line()), reversed(game.times), strict=False):
        (_add_commands if is_pgn else _add_time_left)(node, move)
    return replace(game.record, sgf=sgf.text_of(tree))


def result_as_pgn(result: Result) -> str:
    """All that a rating program reads. Its White is whoever moves first."""
    outcome = pgn.RESULTS[result.black_value]
    tags = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": str(result.number + 1)}
    tags |= {"White": result.black, "Black": result.white, "Result": outcome}
    quoted = {name: re.sub(r'["\\]', r"\\\g<0>", " ".join(t.split())) for name, t in tags.items()}
    return "".join(f'[{name} "{text}"]\n' for name, text in quoted.items()) + f"\n{outcome}\n\n"


def _add_tags(root: Node, game: PlayedGame) -> None:
    white, black = (str(clock or "-") for clock in game.clocks)
    tags = {"TimeControl": white}
    if white != black:
        tags = {"WhiteTimeControl": white, "BlackTimeControl": black}
    tags |= {"Termination": "adjudication"} if game.is_adjudicated else {}
    root.properties["TAG"] = [escaped(f"{name}:{text}") for name, text in tags.items()]


def _add_commands(node: Node, move: TimedMove) -> None:
    left = f" [%clk {_hours(move.clock.seconds_left)}]" if move.clock else ""
    node.add_comment(f"[%emt {_hours(move.seconds)}]{left}")


def _hours(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _add_properties(root: Node, game: PlayedGame) -> None:
    black, white = game.clocks
    if black != white:
        root.set_text("OT", f"Black {black or 'none'}, White {white or 'none'}")
    elif black:
        root.set_text("TM", f"{black.main:.10g}")
        root.set_text("OT", _overtime(black))


def _overtime(clock: Clock) -> str:
    """In the words of the Go servers."""
    if clock.period_moves == 1:
        return f"{clock.periods}x{clock.period:g} byo-yomi"
    if clock.period_moves:
        return f"{clock.period_moves}/{clock.period:g} Canadian"
    return (
        str(clock) if clock.refill_moves else f"{clock.increment:g} fischer" * bool(clock.increment)
    )


def _add_time_left(node: Node, move: TimedMove) -> None:
    """SGF has no property for the time that a move took."""
    node.add_comment(f"{move.seconds:.3f} s")
    if clock := move.clock:
        letter = "B" if "B" in node.properties else "W"
        node.set_text(f"{letter}L", f"{clock.seconds_left:.3f}")
        node.set_text(f"O{letter}", str(clock.overtime_count or ""))

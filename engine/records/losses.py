"""What a format would leave out of these games."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from . import sgf
from .file_format import Format, Part
from .record import GameRecord
from .tree import GameTree

PROPERTY_PARTS: dict[str, Part] = {"C": "comments", "GC": "comments", "RU": "rules"}
IN_A_RECORD = {"B", "W", "AB", "AW", "AE", "PL", "HA", "KM", "PB", "PW", "RE"}
OF_THE_FILE = {"FF", "GM", "PZ", "CA", "SZ", "AP", "ST", "HW"}


def left_out(records: Sequence[GameRecord], chosen: Format) -> dict[str, int]:
    """Each part, with the number of games that lose it."""
    counts: Counter[Part] = Counter()
    known = IN_A_RECORD | OF_THE_FILE | PROPERTY_PARTS.keys() | set(chosen.properties)
    others: set[str] = set()
    for record in records:
        parts = _parts_of(record).difference(chosen.keeps)
        if "results" in parts and record.ending == "rules" and record.last_position().is_over:
            parts.remove("results")  # the moves tell it
        if record.sgf and chosen is not sgf.FORMAT:
            tree = next(sgf.trees(record.sgf))
            names = {k for node in tree.root.walk() for k, v in node.properties.items() if any(v)}
            parts.update(_parts_of_tree(tree), (p for k, p in PROPERTY_PARTS.items() if k in names))
            if names - known:
                parts.add("other properties")
                others |= names - known
        counts.update(parts.difference(chosen.keeps))
    listed = f" ({', '.join(sorted(others))})"
    return {
        part + listed * (part == "other properties"): counts[part]
        for part in get_args(Part)
        if counts[part]
    }


def _parts_of(record: GameRecord) -> set[Part]:
    has: dict[Part, object] = {
        "comments": record.comment,
        "players' names": record.black or record.white,
        "results": record.black_value is not None,
        "how games ended": record.ending != "rules",
        "scores": record.margin is not None,
        "komi": record.komi is not None,
        "which stones were set up": record.setup,
        "swaps": record.swap,
        "the search's policies": record.policies is not None,
        "the search's values": record.action_values is not None,
    }
    return {part for part, is_there in has.items() if is_there}


def _parts_of_tree(tree: GameTree) -> Iterator[Part]:
    has_moved = False
    for node in tree.main_line():
        if len(node.children) > 1:
            yield "variations"
        if node.has_setup and has_moved:
            yield "moves before set-up stones"
        has_moved |= node.has_turn
        if tree.game.has_fixed_move_names and (turn := tree.turn(node)) and turn.action == "pass":
            yield "passes"

"""What a format would leave out of these games."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from . import sgf
from .file_format import Format, Part
from .gomoku.rules import is_in_name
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
        kept = _kept(chosen, record)
        parts = _parts_of(record) - kept
        if "results" in parts and record.ending == "rules" and _moves_tell_result(record):
            parts.remove("results")
        if record.sgf and chosen is not sgf.FORMAT:
            tree = next(sgf.trees(record.sgf))
            names = {k for node in tree.root.walk() for k, v in node.properties.items() if any(v)}
            if is_in_name(record.game, tree.root.text("RU")):
                names.remove("RU")
            if "RE" in names and tree.result.black_value is None:
                others.add("RE")  # in words that we cannot read
                parts.add("other properties")
            parts.update(_parts_of_tree(tree), (p for k, p in PROPERTY_PARTS.items() if k in names))
            if names - known:
                parts.add("other properties")
                others |= names - known
            tree.root.dismantle()
        counts.update(parts - kept)
    listed = f" ({', '.join(sorted(others))})"
    return {
        part + listed * (part == "other properties"): counts[part]
        for part in get_args(Part)
        if counts[part]
    }


def _kept(chosen: Format, record: GameRecord) -> set[Part]:
    kept = set(chosen.keeps)
    if chosen.name in ("link", "moves") and record.ending not in ("resignation", "forfeit"):
        kept.remove("how games ended")  # they have no other words for an ending
        if record.ending == "rules" or not record.black_value:
            kept.remove("results")
    if chosen is sgf.FORMAT and not record.sgf:  # only the moves that made them could tell
        kept.remove("prisoners and handicap from before a set-up")
    # Gomoku's own formats are read as freestyle, but for a league in the line of the result.
    is_nameless = chosen.name == "npy" or (chosen.name == "psq" and record.black_value is None)
    if record.game.variant_of and not is_nameless:
        kept.add("rules")
    return kept


def _moves_tell_result(record: GameRecord) -> bool:
    return (end := record.last_position()).is_over and end.black_value == record.black_value


def _parts_of(record: GameRecord) -> set[Part]:
    has: dict[Part, object] = {
        "comments": record.comment,
        "players' names": record.black or record.white,
        "results": record.black_value is not None,
        "how games ended": record.ending != "rules",
        "scores": record.margin is not None,
        "komi": record.komi is not None,
        "rules": record.rules is not None or record.game.variant_of,
        "which stones were set up": record.setup,
        "prisoners and handicap from before a set-up": any(record.tally),
        "the side to move": record.setup and record.next_colour == record.moves[-1].colour,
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

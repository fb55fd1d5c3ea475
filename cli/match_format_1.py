"""Finds a match that was stored in format 1, whose folder's code stands for other words."""

import contextlib
import itertools
import json
from pathlib import Path
from typing import Any

from ..engine.errors import InputError
from ..engine.support.files import read_text
from ..selfplay.match.opening_files import read_openings
from .match_setup import MatchSetup, folder_for
from .player_specs import without_defaults

# What a match now adds to a player's terms by itself.
UNASKED = ("program", "nodes", "leave_dead_stones")


def folder_of_format_1(setup: MatchSetup, terms: dict[str, Any]) -> Path | None:
    """One in the current folder that has games under these terms."""
    is_new = any((setup.rules, setup.opening_plies, setup.resign, setup.draw, terms["gauntlet"]))
    if is_new or setup.komi is not None or folder_for("match", terms).exists():
        return None
    for results in sorted(Path().glob(f"match-{'[0-9a-f]' * 8}/results.jsonl")):
        with contextlib.suppress(AttributeError, InputError, KeyError, TypeError, ValueError):
            stored = json.loads(read_text(results.with_name("match.json")))
            if stored["version"] == 1 and _agree(stored, setup, terms):
                return results.parent
    return None


def _agree(stored: dict[str, Any], setup: MatchSetup, terms: dict[str, Any]) -> bool:
    given = read_openings(setup.openings, setup.board) if setup.openings else ()
    openings = itertools.islice(given, len(stored["openings"]) + 1)
    return (
        all(stored.get(key, False) == terms[key] for key in ("game", "seed", "swap"))
        and set(terms["clocks"]) == {stored["clock"] and str(stored["clock"])}
        and _players(stored) == _players(terms)
        and stored["openings"] == [[move.action for move in each.moves] for each in openings]
    )


def _players(terms: dict[str, Any]) -> list[dict[str, Any]]:
    return [without_defaults(player) | dict.fromkeys(UNASKED) for player in terms["players"]]

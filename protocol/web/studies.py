"""Where a study comes from, and what the page keeps to have it again."""

import hashlib
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from ...engine.errors import InputError
from ...engine.play import opening_turns
from ...engine.play.live_game import LiveGame
from ...engine.play.opening_rules import OPENING_RULES, SWAP2, SWAP_RULE, OpeningRule
from ...engine.records import sgf
from ...engine.records.charsets import codec_named
from ...engine.records.game_info import unapplied
from ...engine.records.record import GameRecord
from ...engine.records.tree import GameTree
from .library import Library
from .links import shown_node
from .networks import Networks
from .study import Origin, Study

Kept = dict[str, Any]


class Studies:
    def __init__(self, networks: Networks, library: Library) -> None:
        self._networks, self._library = networks, library

    def of_record(self, record: GameRecord) -> Study:
        study = self._of_tree(sgf.tree_of(record))
        study.record, study.warnings = record, record.warnings
        return study

    def of_file(self, origin: Origin) -> Study:
        record, name = self._library.record(*origin), PurePosixPath(origin.file)
        (study := self.of_record(record)).origin, study.digest = origin, _digest_of(record)
        stem = name.parent.name if name.stem == "*" else name.stem
        # One game must not be saved over its collection.
        is_alone = self._library.collection(origin.file).is_one_game
        study.file_name = stem + f"-{origin.number}" * (not is_alone) + name.suffix
        return study

    def copy_of(self, study: Study) -> Study:
        """With a name of its own."""
        copy = self.from_kept(kept_of(study) | {"key": None})
        copy.is_blank = len(copy.nodes) == 1
        return copy

    def from_kept(self, kept: Kept) -> Study:
        """The game may have outlived its file."""
        (tree := next(sgf.trees(str(kept.get("sgf"))))).charset = str(kept.get("charset"))
        tree.charset *= bool(codec_named(tree.charset))
        study = self._of_tree(tree)
        match kept:
            case {"origin": [str(file), int(number)], "digest": str(digest)}:
                study.origin, study.digest = Origin(file, number), digest
                with suppress(InputError, OSError):
                    if _digest_of(record := self._library.record(file, number)) == digest:
                        study.record, study.warnings = record, record.warnings
        match kept:
            case {"opening": str(name), "fileName": str(file_name), "isBlank": bool(is_blank)}:
                study.live.opening_rule = OPENING_RULES.get(name)
                study.file_name, study.is_blank = file_name, is_blank
        take_up(study, kept)
        return study

    def _of_tree(self, tree: GameTree) -> Study:
        live, networks = LiveGame.of_tree(tree), self._networks
        live.resume()  # the study reads the result from the root, which edits change
        live.opening_rule = _opening_rule_of(tree)
        live.judge = lambda: networks.load(networks.known("", live.game), live.game)
        study = Study(live, warnings=unapplied(tree.root, tree.game))
        study.is_blank = not any(node.has_turn for node in study.nodes)
        study.go_to(shown_node(tree))
        return study


def kept_of(study: Study) -> Kept:
    rule = study.live.opening_rule
    return study.state() | {
        "key": study.key,
        "origin": study.origin,
        "digest": study.digest,
        "fileName": study.file_name,
        "charset": study.live.tree.charset,
        "opening": rule.name if rule else "",
        "isBlank": study.is_blank,
        "isOwn": study.is_own,
        "isEdited": study.is_edited,
    }


def take_up(study: Study, kept: Kept) -> None:
    """What is kept of every study, a match's too."""
    study.return_to(kept)
    study.is_own |= kept.get("isOwn") is True
    study.is_edited = kept.get("isEdited") is True
    if isinstance(key := kept.get("key"), str):
        study.key = key


def _opening_rule_of(tree: GameTree) -> OpeningRule | None:
    """A file is taken to have had the swap rule if its game usually has, or if it shows a swap."""
    opening = tree.main_line()[:8]
    if any(opening_turns.choice_at(node) for node in opening):
        return SWAP2
    has_swap = any(node.text("W").lower().startswith("swap") for node in opening)
    return SWAP_RULE if has_swap or tree.game.usual_opening == SWAP_RULE.name else None


def _digest_of(record: GameRecord) -> str:
    text = (record.sgf or sgf.dumps(record)).encode(errors="replace")
    return hashlib.blake2b(text, digest_size=8).hexdigest()

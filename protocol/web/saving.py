"""A study as the file that Save gives."""

from dataclasses import replace
from pathlib import PurePosixPath

from ...engine.errors import InputError
from ...engine.records import sgf
from ...engine.records.formats import SUFFIXES, bytes_in
from ...engine.records.losses import left_out
from .notation import pieces_of
from .study import Study


def file_of(study: Study) -> tuple[str, bytes]:
    """Its name and content: in its own file's format or its game's, or as SGF if those would lose
    anything."""
    game, tree, text = study.live.game, study.live.tree, study.live.sgf_text()
    pieces = pieces_of(game)
    name = PurePosixPath(study.file_name or game.name + f"-{game.size_text}" * (not pieces))
    own = name.suffix.lower()
    for suffix in (own, pieces.suffix) if pieces else ():
        if (chosen := SUFFIXES.get(suffix)) and "variations" in chosen.keeps:
            try:
                record = replace(next(sgf.loads(text)), charset=tree.charset)
                if not left_out([record], chosen):
                    return name.stem + suffix, bytes_in(chosen, [record])
            except InputError:
                continue
    return name.stem + (own if own in sgf.SUFFIXES else ".sgf"), sgf.encoded(text, tree.charset)

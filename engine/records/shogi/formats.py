"""KIF and CSA as formats. Their modules import rsshogi, for which no other game should wait."""

import re
from importlib import import_module

from ..charsets import UTF8
from ..file_format import Part, TextFormat
from .sfen import has_sfen

SHIFT_JIS, UNICODE = ("cp932", UTF8), (UTF8, "cp932")
# rsshogi's headers as SGF's properties. Others are kept in TAG, and a move's seconds in TU.
HEADERS = {"black_player": "PB", "white_player": "PW", "event": "EV", "site": "PC"}
HEADERS |= {"start_date": "DT", "game_name": "GN", "comment": "GC"}
KIF_START = re.compile(
    r"^[ \t]*(?:#KIF|#[ -]*Kifu|手数-|(?:手合割|開始日時|棋戦|[先後上下]手(?:の持駒)?)[：:])", re.M
)
CSA_START = re.compile(
    r"^(?:'CSA |V[23](?:\.\d)?[ \t]*$|N[+-]|PI(?:\d\d[A-Z]{2})*$|P1[ +-][ *A-Z])", re.M
)


def _format(
    name: str, module: str, start: re.Pattern[str], charsets: tuple[str, ...], *keeps: Part
) -> TextFormat:
    return TextFormat(
        name=name,
        suffixes=(f".{name}",),
        keeps=("comments", "players' names", "results", "how games ended", *keeps),
        properties=("FEN", "TAG", "TU", *HEADERS.values()),
        takes=has_sfen,
        holds="shogi",
        start=start,
        games=lambda text, _: import_module(module, __package__).games(text),
        dumps=lambda records: import_module(module, __package__).dumps(records[0], charsets),
        is_one_game=True,
        charsets=charsets,
    )


FORMATS = (
    _format("kif", ".kif", KIF_START, SHIFT_JIS, "variations"),
    _format("kifu", ".kif", KIF_START, UNICODE, "variations"),
    _format("csa", ".csa", CSA_START, SHIFT_JIS),
)

"""The character set of a record file: the one that SGF declares, or else a guess."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..support.files import likely_encodings, read_bytes
from ..support.limits import LARGEST_TEXT_FILE
from .sgf_syntax import NEW_GAME, RUNS_ON

UTF8 = "utf_8"
KEEPS_BYTES = "surrogateescape"  # of those that are no character
MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
DECLARED = re.compile(r"CA\s*\[\s*([A-Za-z0-9_ -]{1,30})\]")
# Programs declare the standard, and write its Windows superset.
SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-1": "cp1252",
    "utf-8": UTF8,
}


class RecordText(NamedTuple):
    text: str  # with its own line ends
    charsets: dict[str, str]  # by what CA says, since files that were joined each keep their own

    def charset_of(self, game: str) -> str:
        """In which to write back this part of the text. Empty if it has no bytes to keep."""
        if game.isascii() or not self.charsets:
            return ""
        charset = self.charsets.get(_declared(game)) or next(iter(self.charsets.values()))
        return "" if charset == "utf_16" else charset  # which is no guess, and few programs read


def read_record_text(path: Path) -> RecordText:
    if (data := read_bytes(path, LARGEST_TEXT_FILE)).isascii():
        return RecordText(data.decode(), {})
    if data.startswith(MARKS):  # an editor that adds one leaves CA as it was
        parts = [("", data)]
    else:
        games = filter(None, re.split(f"(?={NEW_GAME.pattern})".encode(), data))
        parts = [(_declared(game.decode("latin_1")), game) for game in games]
    alike: dict[str, list[bytes]] = {}
    for declared, part in parts:
        alike.setdefault(declared, []).append(part)
    charsets = {declared: _charset_for(declared, b"".join(alike[declared])) for declared in alike}
    text = "".join(part.decode(charsets[declared], KEEPS_BYTES) for declared, part in parts)
    return RecordText(text.removeprefix("\ufeff"), charsets)


def read_in(path: Path, charsets: tuple[str, ...]) -> RecordText:
    """For a format with a character set of its own, which a guess could only get wrong."""
    data = read_bytes(path, LARGEST_TEXT_FILE)
    likeliest = likely_encodings(data)[0]
    (own,) = set(charsets) - {UTF8}
    return RecordText(data.decode(likeliest if "utf" in likeliest else own, "replace"), {})


def fitting(text: str, charsets: tuple[str, ...]) -> str:
    """The first that can hold the text."""
    return next(name for name in charsets if text.encode(name, "replace").decode(name) == text)


def codec_named(declared: str) -> str | None:
    """None unless it is one that SGF can be in."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup(declared.strip()).name
        if b"CA[\\]\xff".decode(name, KEEPS_BYTES).startswith("CA[\\]"):
            return SUPERSETS.get(name, name)
    return None


def encoded(text: str, charset: str) -> bytes:
    """A character that the set lacks is written as in HTML, so that nothing is lost."""
    try:
        return text.encode(charset or UTF8, KEEPS_BYTES)
    except UnicodeEncodeError:
        if len(text) > 1:
            return b"".join(encoded(letter, charset) for letter in text)
        return f"&#{ord(text)};".encode()


def _declared(game: str) -> str:
    return found[1] if (found := DECLARED.search(game)) else ""


def _charset_for(declared: str, data: bytes) -> str:
    """A wrong set may spoil names on the screen, but must cost no move and no byte."""

    def harm(charset: str) -> tuple[int, bool]:
        text = data.decode(charset, KEEPS_BYTES)
        is_sure = charset == UTF8 and text.encode(errors="ignore") == data  # no byte is stray
        swallowed = 0 if is_sure else len(RUNS_ON.findall(text))
        return swallowed, text.encode(charset, KEEPS_BYTES) != data

    with suppress(UnicodeError):  # a set of 7 bits cannot keep stray bytes
        if named := codec_named(declared):
            return min([named, *likely_encodings(data)], key=harm) if harm(named)[0] else named
    return min(likely_encodings(data), key=harm)

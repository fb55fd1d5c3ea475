"""The character set of a record file, which SGF may declare."""

import codecs
import re
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from ..support.files import encoding_of, read_bytes
from ..support.limits import LARGEST_TEXT_FILE
from .sgf_syntax import NEW_GAME

DECLARED = re.compile(rb"CA\s*\[\s*([\w -]{1,30})\]")
# A record is nearly all coordinates, which say nothing about its names and comments.
WORDS = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+(?:[\x80-\xff].?[A-Za-z ]*+)++")
# Programs declare the standard, and write its Windows superset.
SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-1": "cp1252",
}


def encoding_of_record(data: bytes) -> str:
    """An editor that saves a file as Unicode leaves its CA as it was, so Unicode comes first."""
    words = data if b"\0" in data[:99] else b" ".join(WORDS.findall(data * (not data.isascii())))
    likeliest = encoding_of(words) if words else "utf_8"
    if likeliest not in ("utf_8", "utf_16") and (declared := DECLARED.search(data)):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode().strip()).name
            if declared[0].decode(name) == declared[0].decode():  # it is one that SGF can be in
                return SUPERSETS.get(name, name)
    return likeliest


def read_record_text(path: Path) -> str:
    """With its own line ends. Files that were joined each keep their own character set."""
    data = read_bytes(path, LARGEST_TEXT_FILE)
    parts = [data] if data.isascii() else re.split(f"(?={NEW_GAME.pattern})".encode(), data)
    groups = groupby(filter(None, parts), lambda part: DECLARED.findall(part)[:1])
    return "".join(_text_of(b"".join(group)) for _, group in groups)


def _text_of(data: bytes) -> str:
    text = data.decode(encoding := encoding_of_record(data), errors="replace").removeprefix(
        "\ufeff"
    )
    if encoding == "utf_8" or text.isascii() or DECLARED.search(text.encode()):
        return text
    # It will be written as UTF-8, which SGF must declare.
    return re.sub(rf"(?:\A\s*|(?={NEW_GAME.pattern}))\(\s*;?", r"\g<0>CA[UTF-8]", text)


def as_declared(text: str, declared: str) -> bytes | None:
    """None if that would lose a character, or end one in a byte that SGF gives a meaning."""
    with suppress(LookupError, ValueError):
        data = text.encode(declared)
        is_plain = all(data.count(mark.encode()) == text.count(mark) for mark in "\\[]")
        if is_plain and _text_of(data) == text:
            return data
    return None

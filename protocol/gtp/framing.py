"""GTP 2's lines: commands in, replies out."""

import re
from typing import NamedTuple

from ...engine.support.limits import LONGEST_LINE

INTERRUPT = "# interrupt"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]")


class Request(NamedTuple):
    id: str  # empty if there is none
    name: str
    arguments: list[str]
    is_too_long: bool = False


def parse_request(line: str) -> Request | None:
    """None for a line that gets no reply."""
    text = line.partition("#")[0]
    is_too_long = len(text) > LONGEST_LINE
    words = list(filter(None, _CONTROL_CHARACTERS.sub("", text).replace("\t", " ").split(" ")))
    if not words and not is_too_long:
        return None
    identifier = words.pop(0) if words and re.fullmatch(r"[0-9]+", words[0]) else ""
    return Request(identifier, words[0] if words else "", words[1:], is_too_long)


def format_reply(identifier: str, succeeded: bool, text: str) -> str:
    return _ended(f"{'=' if succeeded else '?'}{identifier} {text}")


def format_streamed_end(text: str) -> str:
    """Ends a reply whose `=` line and reports have already been sent."""
    return _ended(text) if text else "\n"


def _ended(text: str) -> str:
    """An empty line would end the reply early, so one inside it becomes a space. Clients differ
    in what ends a line, and drop control characters, so only the newline is left of those."""
    lines = (_CONTROL_CHARACTERS.sub("", line) for line in text.rstrip("\r\n").splitlines())
    return "\n".join(line or " " for line in lines) + "\n\n"

"""GTP 2's lines: commands in, replies out."""

import re
from typing import NamedTuple

INTERRUPT = "# interrupt"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]")


class Request(NamedTuple):
    id: str  # empty if there is none
    name: str
    arguments: list[str]


def parse_request(line: str) -> Request | None:
    """None for a line that gets no reply."""
    text = _CONTROL_CHARACTERS.sub("", line).partition("#")[0]
    words = [word for word in text.replace("\t", " ").split(" ") if word]
    if not words:
        return None
    identifier = words.pop(0) if re.fullmatch(r"[0-9]+", words[0]) else ""
    return Request(identifier, words[0] if words else "", words[1:])


def format_reply(identifier: str, succeeded: bool, text: str) -> str:
    """An empty line would end the reply early, so one inside it becomes a space."""
    first, *rest = text.rstrip("\n").split("\n")
    head = f"{'=' if succeeded else '?'}{identifier} {first}"
    return "\n".join([head, *(line or " " for line in rest)]) + "\n\n"


def format_streamed_end(text: str) -> str:
    """Ends a reply whose `=` line and reports have already been sent."""
    return f"{text}\n\n" if text else "\n"

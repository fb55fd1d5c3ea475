"""Errors whose message is meant for the user. Anything else that is raised is a bug."""

KEPT_AT_EACH_END = 400


class InputError(ValueError):
    """A command, value or file cannot be used; the message names the cause."""


class MalformedMoveError(InputError):
    """The text names no move on this board."""


class IllegalMoveError(InputError):
    """The move exists, but the rules forbid it in this position."""


class ForfeitError(Exception):
    """A player cannot go on with this game; the message says why."""


def describe(error: InputError | OSError) -> str:
    """One line. Messages quote their input, so a long one loses its middle."""
    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if len(text) > 2 * KEPT_AT_EACH_END:
        text = f"{text[:KEPT_AT_EACH_END]} ... {text[-KEPT_AT_EACH_END:]}"
    return printable(text)


def printable(text: str) -> str:
    """Names come from files, and must not steer a terminal or begin another line."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)

"""Errors whose message is meant for the user. Anything else that is raised is a bug."""


class InputError(ValueError):
    """A command, value or file cannot be used; the message names the cause."""


class MalformedMoveError(InputError):
    """The text names no move on this board."""


class IllegalMoveError(InputError):
    """The move exists, but the rules forbid it in this position."""


def describe(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)

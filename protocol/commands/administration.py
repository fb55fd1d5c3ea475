"""The handshake. These commands never wait for the engine."""

from ...engine.version import VERSION
from .table import COMMANDS, Context, command


@command("protocol_version")
def protocol_version(context: Context) -> str:
    """`2`."""
    return "2"


@command("name")
def name(context: Context) -> str:
    """`plyzero`."""
    return "plyzero"


@command("version")
def version(context: Context) -> str:
    """The engine's version."""
    return VERSION


@command("known_command NAME")
def known_command(context: Context, name: str) -> str:
    """`true` or `false`."""
    return str(name in COMMANDS).lower()


@command("list_commands")
def list_commands(context: Context) -> str:
    """All commands, one a line."""
    return "\n".join(sorted(COMMANDS))


@command("quit")
def quit_engine(context: Context) -> None:
    """Reply, then exit."""
    context.stop()

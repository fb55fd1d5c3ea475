"""The handshake, and control of the conversation. It never waits for the engine."""

from .table import Context, command, commands_in, parse_path


@command("protocol_version")
def protocol_version(context: Context) -> str:
    """`2`."""
    return "2"


@command("name")
def name(context: Context) -> str:
    """`plyzero`, or under `plyzero gtp`, `KataGo-compatible plyzero`."""
    return context.dialect.name


@command("version")
def version(context: Context) -> str:
    """The engine's version."""
    return context.dialect.version


@command("known_command NAME")
def known_command(context: Context, name: str) -> str:
    """`true` or `false`."""
    return str(name in commands_in(context.dialect)).lower()


@command("list_commands")
def list_commands(context: Context) -> str:
    """All commands, one a line."""
    return "\n".join(sorted(commands_in(context.dialect)))


@command("gogui-interrupt")
def interrupt_support(context: Context) -> None:
    """Does nothing. It tells clients that the line `# interrupt` stops a running command."""


@command("exec FILE")
def run_file(context: Context, *words: str) -> None:
    """Run the commands in a file, up to the first that fails."""
    context.run_file(parse_path(words))


@command("quit")
def quit_engine(context: Context) -> None:
    """Reply, then exit."""
    context.stop()

"""The `plyzero` command. With no subcommand it is the GTP engine."""

import importlib
import logging
import signal
import sys
from typing import Any

import click

from ..engine.errors import InputError, describe
from ..engine.runtime import configure_jax
from ..engine.version import VERSION
from . import options
from .gtp import serve_gtp

INTERRUPTED_STATUS = 130

# Each is the function of that name in the module of that name, imported only when it is used.
SUBCOMMANDS = {
    "bench": "Measure this machine's speed.",
    "loop": "Learn a game from its rules: play, train, test, promote.",
    "match": "Play a match or a round robin between any players.",
    "node": "Run a node of a Ray cluster, for `loop --ray`.",
    "selfplay": "Play a network against itself and save the games.",
    "train": "Fit a network to saved games.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        return getattr(importlib.import_module(f".{cmd_name}", __package__), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUBCOMMANDS.items()))


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@options.game
@options.boardsize
@options.model
@options.seed
@click.option("--config", type=options.FILE, help="GTP commands to run before reading stdin.")
@click.version_option(VERSION, message="plyzero %(version)s")
@click.pass_context
def plyzero(context: click.Context, **flags: Any) -> None:
    """A board-game engine. With no command it speaks GTP on stdin and stdout."""
    given = [name for name in flags if options.was_given(context, name)]
    if context.invoked_subcommand is None:
        serve_gtp(**flags, must_load=bool(set(given) - {"seed"}))
    elif given:
        raise click.UsageError(f"put --{given[0]} after `{context.invoked_subcommand}`")


def main() -> None:
    configure_jax()
    logger = logging.getLogger("plyzero")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        plyzero(standalone_mode=False)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (InputError, OSError) as error:
        _fail(describe(error), 1)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", INTERRUPTED_STATUS)


def _fail(message: str, status: int) -> None:
    click.echo(f"plyzero: {message}", err=True)
    sys.exit(status)

"""The `plyzero` command. With no subcommand it is the GTP engine."""

import importlib
from typing import Any

import click

from ..engine.runtime import prefer_device
from ..engine.settings import Settings
from ..engine.version import VERSION
from . import options
from .gtp import LOG_LEVELS, configure_log, serve_gtp
from .process import run

LOG_FLAGS = ("quiet", "verbose", "use_logfile", "logfile_name", "logfile_level")
GTP_FLAGS = {"game", "boardsize", "config", "rules", "book"}

# Each is the function of that name in the module of that name, imported only when it is used.
SUBCOMMANDS = {
    "analysis": "Answer KataGo's JSON queries, for KaTrain and game sites.",
    "analyze": "Review games: win rates, mistakes and better moves.",
    "bench": "Measure this machine's speed.",
    "book": "Grow an opening book, and draw the swap map.",
    "convert": "Convert game records between formats.",
    "doctor": "Check the installation, and print the command for a GUI.",
    "download": "Fetch one of KataGo's networks, or a Maia.",
    "export": "Write a network as ONNX, for other programs.",
    "gtp": "Speak GTP, with KataGo's command line.",
    "label": "Keep a teacher's answers, to train on.",
    "loop": "Learn a game from its rules: play, train, test, promote.",
    "match": "Play a match or a round robin between any players.",
    "node": "Run a node of a Ray cluster, for `loop --ray`.",
    "play": "Play in the terminal, or watch any two players.",
    "selfplay": "Play a network against itself and save the games.",
    "td": "Watch temporal-difference learning on small games.",
    "train": "Fit a network to saved games, a teacher or its labels.",
    "tune": "Find the strongest values of the search's settings.",
    "uci": "Play chess over UCI.",
    "usi": "Play shogi over USI.",
    "web": "Play, analyse and browse games in a browser.",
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
    context_settings={"help_option_names": ["-h", "--help", "--usage"], "show_default": True},
)
@options.game
@options.boardsize
@options.model
@options.seed
@click.option("--config", type=options.FILE, help="GTP commands to run before reading stdin.")
@options.declared(Settings, "level", "rank", "device", "rules", "book")
@click.option("--quiet", is_flag=True, help="Log nothing but errors to stderr.")
@click.option("--verbose", is_flag=True, help="Log every command too.")
@click.option("--use-logfile", type=bool, metavar="0|1", help="[default: 1 if the file is named]")
@click.option("--logfile-name", type=options.FILE, help="[default: default.log]")
@click.option("--logfile-level", type=click.Choice(list(LOG_LEVELS), False), default="info")
@click.version_option(VERSION, message="plyzero %(version)s")
@click.pass_context
def plyzero(context: click.Context, **flags: Any) -> None:
    """A board-game engine. With no command it speaks GTP on stdin and stdout, or UCI or USI if
    that is how it is greeted."""
    given = [name for name in flags if options.was_given(context, name)]
    if context.invoked_subcommand is None:
        configure_log(*(flags.pop(name) for name in LOG_FLAGS))
        settings = Settings(
            **{
                name: flags.pop(name)
                for name in ("seed", "level", "rank", "device", "rules", "book")
            }
        )
        prefer_device(settings.device)
        must_load = not {*flags, "rank"}.isdisjoint(given)
        # lichess-bot and many GUIs take only a path.
        greetings = ("uci", "usi") if GTP_FLAGS.isdisjoint(given) else ()
        serve_gtp(**flags, settings=settings, must_load=must_load, greetings=greetings)
    elif given:
        raise click.UsageError(
            f"--{given[0]} is for the GTP engine; a command's options follow its name"
        )


def main() -> None:
    run(plyzero, "plyzero")

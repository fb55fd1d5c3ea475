"""Writes the reference pages from the code's tables. A test keeps them current."""

from pathlib import Path

import click

from plyzero.cli.main import plyzero
from plyzero.cli.pbrain import pbrain
from plyzero.engine.settings import Settings
from plyzero.engine.solver.settings import SolverSettings
from plyzero.engine.support.declarations import Declared
from plyzero.protocol.gtp.commands import COMMANDS, FAMILIES
from plyzero.protocol.gtp.mohex_parameters import WITHOUT_EFFECT, mohex_views
from plyzero.selfplay.loop.config import SECTIONS, LoopConfig, Stage

DOCS = Path(__file__).parents[1] / "docs"
OFFERED_IN = {
    "": "",
    "go": "Go",
    "gogui": "of stones, but not Hex",
    "gogui rules": "of stones, but not Hex or Go",
}


def table(*rows: tuple[str, ...]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def settings_table(settings: type[Declared]) -> str:
    rows = [
        (f"`{name}`", str(item.default).lower(), item.accepted, item.help)
        for name, item in settings.declarations().items()
    ]
    return table(("Setting", "Default", "Takes", "Meaning"), *rows)


def commands_table() -> str:
    order = [family.__name__ for family in FAMILIES]
    commands = sorted(COMMANDS.values(), key=lambda item: order.index(item.handler.__module__))
    rows = [(f"`{item.usage}`", OFFERED_IN[item.group], item.help) for item in commands]
    return table(("Command", "Games", "Effect"), *rows)


def mohex_table() -> str:
    views = sorted(mohex_views(node_bytes=1).items())
    rows = [(f"`{name}`", f"{view.note} `{view.setting}`".strip()) for name, view in views]
    clock = ("`use_time_management`", "a sudden-death clock of `param_game game_time` seconds")
    return table(("`param_mohex`", "Is"), *rows, clock)


def reference_page() -> str:
    config = LoopConfig()
    parts = [
        "# Reference",
        "Written by `scripts/write_reference.py`. See also [the command line](command-line.md).",
        "## GTP commands",
        commands_table(),
        "## Engine settings",
        "Set them with `param NAME VALUE`, or after a player's name in `plyzero match`.",
        settings_table(Settings),
        "## The solver's settings",
        "Set them with `param_dfpn NAME VALUE`.",
        settings_table(SolverSettings),
        "## MoHex's parameters",
        mohex_table(),
        "These are accepted and have no effect: "
        + ", ".join(f"`{n}`" for n in WITHOUT_EFFECT)
        + ".",
        "## Settings of a training run",
        settings_table(LoopConfig),
    ]
    for name in SECTIONS:
        parts += [f"### `[{name}]`", settings_table(type(getattr(config, name)))]
    return "\n\n".join([*parts, "### `[[stages]]`", settings_table(Stage)]) + "\n"


def command_section(context: click.Context) -> str:
    command = context.command
    options = (item for item in command.params if isinstance(item, click.Option))
    records = (option.get_help_record(context) for option in options)
    rows = [(f"`{usage}`", " ".join(text.split())) for usage, text in filter(None, records)]
    arguments = " ".join(command.collect_usage_pieces(context))
    return "\n\n".join(
        [
            f"## {context.command_path}",
            f"`{context.command_path} {arguments}`: {command.get_short_help_str(200)}",
            table(("Option", "Meaning"), *rows),
        ]
    )


def command_line_page() -> str:
    top = click.Context(plyzero, info_name="plyzero", show_default=True)
    commands = {name: plyzero.get_command(top, name) for name in plyzero.list_commands(top)}
    contexts = [click.Context(command, top, name) for name, command in commands.items() if command]
    brain = click.Context(pbrain, info_name="pbrain-plyzero", show_default=True)
    heading = ["# The command line", "Written by `scripts/write_reference.py`. `--help` says more."]
    return "\n\n".join([*heading, *map(command_section, [top, *contexts, brain])]) + "\n"


PAGES = {DOCS / "reference.md": reference_page, DOCS / "command-line.md": command_line_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")

"""Each module or package beside this one, but for `shared`, is a subcommand: its `main`."""

import ast
import importlib
import pkgutil
from pathlib import Path

import click

from plyzero.cli.process import run
from plyzero.engine.errors import ForfeitError

FOLDER = Path(__file__).parent
MODULES = {
    module.name.replace("_", "-"): module.name
    for module in pkgutil.iter_modules([str(FOLDER)])
    if module.name not in ("__main__", "shared")
}


def summary_of(module: str) -> str:
    """Without importing it, which takes seconds and may need an extra."""
    file = (
        FOLDER / module / "__init__.py" if (FOLDER / module).is_dir() else FOLDER / f"{module}.py"
    )
    source = file.read_text(encoding="utf-8")
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]


class Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        return importlib.import_module(f"benchmarks.{MODULES[cmd_name]}").main

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ForfeitError as error:
            raise click.ClickException(f"a program failed: {error}") from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary_of(module)) for name, module in MODULES.items()])


@click.group(cls=Subcommands, context_settings={"show_default": True, "max_content_width": 120})
def benchmarks() -> None:
    """Measure plyzero, and print the tables of docs/measurements.md.

    A peer is looked for on the PATH unless its option names it. If it is missing its rows are
    skipped, with a line on stderr.
    """


if __name__ == "__main__":
    run(benchmarks, "python -m benchmarks")

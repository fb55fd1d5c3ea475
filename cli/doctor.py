"""`plyzero doctor`."""

import os
import platform
import shlex
import shutil
import sys
from pathlib import Path

import click
import jax

from ..engine.files import cache_folder
from ..engine.runtime import available_cores
from ..engine.settings import Settings
from ..engine.version import VERSION
from ..models.catalogue import load_model
from ..models.tuning import processor_name
from ..protocol.engine import Engine
from . import options
from .display import print_figures

GUI_SIZES = ("11", "13", "19")


@click.command()
@options.game
@click.option(
    "--boardsize", "sizes", multiple=True, default=GUI_SIZES, help="Sizes to compile for."
)
@options.model
@options.as_json
def doctor(game: str, sizes: tuple[str, ...], model: str | None, as_json: bool) -> None:
    """Check the installation, warm the cache, and print the command to give each GUI."""
    engine = Engine(game, sizes[0], model, Settings(max_simulations=100, early_stop=False))
    network = load_model(model, engine.session.game)
    for size in sizes:
        click.echo(f"compiling and playing a move on size {size}", err=True)
        engine.resize(size)
        engine.suggest_move(0, lambda: False)
        engine.session.opinion(engine.session.history.position)
    words = _launcher() + (["--model", str(Path(engine.network_name).resolve())] if model else [])
    command = " ".join(f'"{word}"' if " " in word else word for word in words)  # as HexGui reads it
    trained = ", ".join(f"{name} {value}" for name, value in network.provenance.items())
    figures = {
        "plyzero": f"{VERSION}, Python {platform.python_version()}, JAX {jax.__version__}",
        "device": f"{jax.default_backend()}: {processor_name()}, cores: {available_cores()}",
        "network": engine.network_name,
        "trained": f"{network.architecture}; {trained}",
        "cache": _cache_state(),
        "program": command,
        "HexGui": f"hexgui -program {shlex.quote(command)}",
        "twogtp": f"twogtp.py --p1cmd {shlex.quote(command)}",
    }
    if jax.default_backend() == "cpu" and shutil.which("nvidia-smi"):
        figures["warning"] = "JAX sees no GPU; if there is one, install the cuda extra"
    print_figures(figures, as_json)


def _launcher() -> list[str]:
    """An absolute command, since a GUI starts it from any folder and with its own PATH."""
    script = Path(__file__).resolve().parents[1] / "engine.sh"
    is_own_venv = Path(sys.prefix).resolve() == script.parent / ".venv"
    return [str(script)] if is_own_venv else [sys.executable, "-P", "-m", "plyzero.cli"]


def _cache_state() -> str:
    is_warm = os.access(cache_folder(), os.W_OK)
    return f"{cache_folder()} ({'warm' if is_warm else 'not writable, so every start compiles'})"

"""`plyzero doctor`."""

import os
import platform
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import click
import jax

from ..engine.errors import InputError
from ..engine.games import DEFAULT_GAME, Game, make_game
from ..engine.games.conformance import ConformanceError, check_game
from ..engine.runtime import available_cores
from ..engine.search.searcher import Control
from ..engine.settings import ENDLESS, Settings
from ..engine.support import own_games, own_networks
from ..engine.support.backends import chosen_kind
from ..engine.support.devices import on_cpu
from ..engine.support.files import cache_folder
from ..engine.version import VERSION
from ..models.backends.tuning import processor_name
from ..models.catalogue import load_weights
from ..models.tabular.table import ValueTable, is_table
from ..protocol.gomocup.rules import RULES
from ..protocol.gtp.engine import Engine
from ..selfplay.bench.paths import search_path
from . import options
from .display import print_figures

SPEED_SECONDS = 2
GUI_SIZES = {"hex": ("13", "19"), "go": ("9", "13")}


@click.command()
@options.game
@click.option(
    "--boardsize", "sizes", multiple=True, help="Sizes to compile for.  [default: the usual ones]"
)
@options.model
@options.as_json
@options.device
def doctor(game: str, sizes: tuple[str, ...], model: str | None, as_json: bool) -> None:
    """Check the installation, warm the cache, and print the command to give each GUI."""
    board = make_game(game)
    sizes = sizes or _usual_sizes(board)
    if own_games.is_reference(game):
        _check_rules(game, sizes)
    engine = Engine(game, sizes[0], model, Settings(max_simulations=100, early_stop=False))
    for size in sizes:
        click.echo(f"compiling and playing a move on size {size}", err=True)
        engine.resize(size)
        engine.suggest_move(0, lambda: False)
        engine.session.raw_evaluation(engine.session.live.position)
    words = _launcher() + (
        ["--game", _class_word(game, type(board))] * (board.name != DEFAULT_GAME)
    )
    words += ["--model", str(Path(engine.network_name).resolve())] if model else []
    for reference, module in own_networks.allowed_classes().items():
        words += ["--network", _class_word(reference, module)]
    command = " ".join(f'"{word}"' if " " in word else word for word in words)  # as HexGui reads it
    figures = {
        "plyzero": f"{VERSION}, Python {platform.python_version()}, JAX {jax.__version__}",
        "device": f"{jax.default_backend()}: {processor_name()}, cores: {available_cores()}",
        "network": engine.network_name,
        "trained": _training(engine),
        **({"speed": _speed(engine, sizes[0])} if model else {}),
        "path": search_path(engine.session.game, engine.session.evaluator),
        "cache": _cache_state(),
        "program": command,
        **_front_ends(board, command),
    }
    if chosen_kind() == "auto" and on_cpu() and shutil.which("nvidia-smi"):
        figures["warning"] = "JAX sees no GPU; if there is one, install the cuda extra"
    print_figures(figures, as_json)


def _check_rules(game: str, sizes: tuple[str, ...]) -> None:
    for size in sizes:
        click.echo(f"testing the rules on size {size}", err=True)
        try:
            check_game(make_game(game, size))
        except ConformanceError as error:
            raise InputError(f"the rules of {game} fail the conformance test: {error}") from error


def _usual_sizes(board: Game) -> tuple[str, ...]:
    """The default, and those that the GUIs for this kind of board offer beside it."""
    return (str(board.default_size), *GUI_SIZES.get(board.family, ()))


def _training(engine: Engine) -> str:
    path, game = Path(engine.network_name), engine.session.game
    if not path.is_file():
        return "no"
    if is_table(path):
        table = ValueTable.load(path, game)
        return f"a table of {len(table)} states; games {table.games}"
    return load_weights(str(path), game).describe()


def _speed(engine: Engine, size: str) -> str:
    engine.resize(size)
    session, limits = engine.session, {**ENDLESS, "max_time": SPEED_SECONDS}
    report = session.search(session.live.position, Control(), **limits)
    return f"{report.rate:,.0f} simulations a second on {session.game.size_text}"


def _class_word(word: str, kind: type) -> str:
    """A user's own module is named by its file, to be found from any folder."""
    module = sys.modules[kind.__module__]
    is_loose_file = own_games.is_reference(word) and not module.__package__
    return f"{module.__file__}:{kind.__name__}" if is_loose_file else word


def _front_ends(board: Game, command: str) -> dict[str, str]:
    quoted = shlex.quote(command)
    if board.board_style == "hexagons":  # which GoGui cannot draw
        if not board.has_goal_edges:
            return {}
        return {"HexGui": f"hexgui -program {quoted}", "twogtp": f"twogtp.py --p1cmd {quoted}"}
    brain = shutil.which("pbrain-plyzero", path=sysconfig.get_path("scripts"))
    has_rule = any(rule.game == board.name for rule in RULES.values())
    managers = {"Gomocup": brain} if brain and has_rule else {}
    return {"GoGui": f"gogui -program {quoted}", **managers}


def _launcher() -> list[str]:
    """An absolute command, since a GUI starts it from any folder and with its own PATH."""
    script = Path(__file__).resolve().parents[1] / "engine.sh"
    is_own_venv = Path(sys.prefix).resolve() == script.parent / ".venv"
    return [str(script)] if is_own_venv else [sys.executable, "-P", "-m", "plyzero.cli"]


def _cache_state() -> str:
    is_warm = os.path.isdir(cache_folder()) and os.access(cache_folder(), os.W_OK)  # noqa: PTH112
    return f"{cache_folder()} ({'warm' if is_warm else 'not writable, so every start compiles'})"

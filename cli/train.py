"""`plyzero train`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..engine.errors import InputError, describe
from ..engine.games import make_game
from ..engine.records.formats import files_in, read_files
from ..engine.support.outputs import check_output
from ..models.catalogue import find_model, load_model
from ..models.resnet.architecture import Architecture
from ..models.resnet.model import Model
from ..models.training import Trainer, TrainingConfig
from ..selfplay.examples import by_game, can_be_learned
from ..selfplay.replay import ReplayWindow
from . import options
from .display import Display, print_figures

STEPS_PER_REPORT = 24


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.RECORDS)
@click.option("--out", required=True, type=options.FILE, help="The weight file to write.")
@click.option("--model", metavar="NAME|PATH", help="Start from these weights, not random ones.")
@options.record_game
@options.record_boardsize
@click.option("--epochs", type=options.POSITIVE, default=3.0, help="Uses of each position.")
@click.option("--steps", type=options.COUNT, help="Updates to make, in place of --epochs.")
@options.declared(Architecture)
@options.declared(TrainingConfig)
@options.seed
@options.as_json
@click.pass_context
@options.device
def train(
    context: click.Context,
    files: tuple[Path, ...],
    out: Path,
    model: str | None,
    game: str | None,
    boardsize: str | None,
    epochs: float,
    steps: int | None,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Fit a network to the games in FILES, in any format of `plyzero convert`."""
    check_output(out, "weights", inputs=files_in(files))
    shape = {name: settings.pop(name) for name in Architecture.declarations()}
    config, window = TrainingConfig(**settings), ReplayWindow()
    records = read_files(files, game, boardsize, _name_skipped)
    if any(record.fen for record in records):
        click.echo("skipped the games that begin from a FEN", err=True)
        records = [record for record in records if not record.fen]
    named = [make_game(game)] if game else []
    families = sorted({board.family for board in (*named, *by_game(records))})
    if len(families) > 1:
        raise InputError(f"a network learns one game, not {' and '.join(families)}")
    for group in by_game(record for record in records if can_be_learned(record, config)).values():
        window.add("", group, config)
    if not window.size:
        raise InputError("these files hold no move of a finished game to learn from")

    board = window.parts[0].game
    check_output(out, "weights", inputs=[find_model(model, board)] if model else ())
    start = load_model(model, board) if model else Model.random(board, Architecture(**shape), seed)
    given = {name: size for name, size in shape.items() if options.was_given(context, name)}
    if (wanted := start.architecture.updated(given)) != start.architecture:
        start = start.grown(wanted, seed)
    trainer, random = Trainer(start, config), np.random.default_rng(seed)
    steps = steps or math.ceil(epochs * window.size / trainer.batch_size)
    losses: dict[str, float] = {}
    with Display() as display:
        for done in range(0, steps, STEPS_PER_REPORT):
            count = min(STEPS_PER_REPORT, steps - done)
            sample = window.sample(count, trainer.batch_size, random, trainer.steps_per_call)
            losses = trainer.train(sample, random, done / steps)
            status = f"step {done + count} of {steps}, policy loss {losses['policy_loss']:.3f}"
            display.update(status, (done + count) / steps)
    amounts = {"games": len(records), "positions": window.size, "steps": steps}
    provenance = {"method": "fitted to game records", **amounts, "start": start.provenance}
    replace(trainer.model(), provenance=provenance).save(out)
    print_figures(amounts | {name: round(value, 4) for name, value in losses.items()}, as_json)


def _name_skipped(error: InputError) -> None:
    click.echo(f"skipped {describe(error)}", err=True)

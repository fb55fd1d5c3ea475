"""`plyzero export`."""

import json
import textwrap
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.games import make_game
from ..engine.support.files import write_atomically
from ..engine.support.outputs import check_output
from ..models.catalogue import find_model, load_weights
from ..models.export import onnx_of
from ..models.tabular.table import is_table
from . import options


@click.command()
@click.argument("out", type=options.FILE)
@options.game
@options.model
@options.as_json
def export(out: Path, game: str, model: str | None, as_json: bool) -> None:
    """Write a network to OUT as ONNX, and describe its inputs and outputs."""
    board = make_game(game)
    if is_table(path := find_model(model or board.family, board)):
        raise InputError(f"{path} is a table, and only a network can be exported")
    check_output(out, "ONNX", inputs=[path])
    exported = onnx_of(load_weights(str(path), board), board)
    write_atomically(out, exported.SerializeToString())
    sides = {"inputs": exported.graph.input, "outputs": exported.graph.output}
    described = {side: list(map(_described, values)) for side, values in sides.items()}
    if as_json:
        click.echo(json.dumps({"network": exported.doc_string, **described}))
        return
    click.echo(f"{out}: {exported.doc_string}")
    for side, values in described.items():
        for value in values:
            click.echo(f"{side[:-1]} {value['name']} [{', '.join(map(str, value['shape']))}]")
            click.echo(textwrap.indent(textwrap.fill(value["meaning"], 96), "    "))


def _described(value: Any) -> dict[str, Any]:
    shape = [axis.dim_param or axis.dim_value for axis in value.type.tensor_type.shape.dim]
    return {"name": value.name, "shape": shape, "meaning": value.doc_string}

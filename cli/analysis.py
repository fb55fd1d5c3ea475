"""`plyzero analysis`."""

from collections.abc import Iterator
from typing import Any

import click

from ..protocol.katago_config import name_once
from . import options
from .katago_options import katago_options, launch_of
from .stdio import Send, serve_and_exit


@click.command()
@katago_options
@click.option(
    "-quit-without-waiting",
    "--quit-without-waiting",
    is_flag=True,
    help="Terminate the open queries when stdin ends.",
)
@click.option("-analysis-threads", type=options.COUNT, hidden=True)
def analysis(quit_without_waiting: bool, analysis_threads: int | None, **flags: Any) -> None:
    """Answer KataGo's JSON queries, a line each, on stdin and stdout."""
    if analysis_threads:
        flags["override_config"] += (f"numAnalysisThreads={analysis_threads}",)
    game, model, configuration, size, komi, human_model = launch_of(**flags)
    name_once(["defaultBoardSize"] * bool(size) + ["defaultKomi"] * bool(komi))

    def serve(lines: Iterator[str], send: Send) -> None:
        from ..protocol.analysis.server import AnalysisServer  # once stdout is safe from JAX

        server = AnalysisServer(game, model, configuration, send, human_model)
        server.serve(lines, not quit_without_waiting)

    serve_and_exit(serve)

"""`plyzero node`."""

import click

from ..engine.runtime import available_cores
from ..selfplay.loop.cluster import run_node


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--ip", required=True, help="This host's address on the cluster's network.")
@click.option("--port", default=6379, type=click.IntRange(1, 65535), help="The head node's port.")
@click.option("--join", metavar="HOST:PORT", help="Join this head node instead of being one.")
@click.option(
    "--workers",
    type=click.IntRange(0),
    default=available_cores,
    show_default="one a core",
    help="Self-play workers that this node has room for.",
)
@click.argument("ray_options", nargs=-1, type=click.UNPROCESSED)
def node(ip: str, port: int, join: str | None, workers: int, ray_options: tuple[str, ...]) -> None:
    """Run a Ray node that contacts no address outside its cluster, until it is interrupted.

    Further options go to `ray start`.
    """
    run_node(ip, port, join, workers, ray_options)

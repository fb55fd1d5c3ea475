"""`plyzero download`."""

import click

from ..engine.errors import InputError
from ..models.downloads import PUBLIC_NETWORKS, PublicNetwork, fetch
from .display import Display


@click.command()
@click.argument("names", nargs=-1)
def download(names: tuple[str, ...]) -> None:
    """Fetch public networks, which `--model NAME` then finds. With no NAMES, list them."""
    if unknown := [name for name in names if name not in PUBLIC_NETWORKS]:
        raise InputError(f"no network {unknown[0]!r}; choose from {', '.join(PUBLIC_NETWORKS)}")
    if not names:
        _list_networks()
    for name in names:
        _download(name, PUBLIC_NETWORKS[name])


def _list_networks() -> None:
    for name, network in PUBLIC_NETWORKS.items():
        summary = network.summary + " (downloaded)" * network.path.is_file()
        click.echo(f"{name:11} {network.game:5} {network.size / 1e6:5.1f} MB  {summary}")


def _download(name: str, network: PublicNetwork) -> None:
    click.echo(f"{name}: {network.summary}\nfrom {network.url}", err=True)
    click.echo(f"licence: {network.licence}", err=True)
    with Display() as display:

        def show(done: int) -> None:
            share = min(done / network.size, 0.999)  # 1 would print a line, and pooch says it twice
            display.update(f"{share:.0%} of {network.size / 1e6:.1f} MB", share)

        path = fetch(network, show)
    click.echo(f"checksum correct; use it with --game {network.game} --model {name}", err=True)
    click.echo(path)

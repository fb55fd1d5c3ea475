"""The GTP commands, a module for each family. None imports JAX, so the handshake is quick."""

from . import (
    administration,
    analysis,
    board,
    clocks,
    connections,
    go,
    gogui,
    katago,
    network,
    parameters,
    records,
    solving,
    streaming,
)
from .table import COMMANDS, Command, Context

FAMILIES = (
    administration,
    board,
    clocks,
    records,
    go,
    gogui,
    network,
    analysis,
    streaming,
    katago,
    solving,
    connections,
    parameters,
)

__all__ = ["COMMANDS", "FAMILIES", "Command", "Context"]

"""The GTP commands, a module for each family. None imports JAX, so the handshake is quick."""

from . import administration, board, network, parameters, selfplay
from .table import COMMANDS, Command, Context

__all__ = [
    "COMMANDS",
    "Command",
    "Context",
    "administration",
    "board",
    "network",
    "parameters",
    "selfplay",
]

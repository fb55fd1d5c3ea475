"""`plyzero uci`."""

from ..protocol.uci.server import UciServer
from .universal import command_for

uci = command_for(UciServer, "chess")

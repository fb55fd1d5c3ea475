"""`plyzero usi`."""

from ..protocol.usi.server import UsiServer
from .universal import command_for

usi = command_for(UsiServer, "shogi")

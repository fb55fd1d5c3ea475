"""`plyzero usi`."""

from .universal import command_for

usi = command_for("usi", "shogi")

"""`plyzero uci`."""

from .universal import command_for

uci = command_for("uci", "chess")

"""The network, its training step and its weight files."""

"""Plumbing that knows nothing of games: files, limits, devices and compiling."""

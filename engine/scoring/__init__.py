"""Judging a game of territory: who owns what, and which stones are dead."""

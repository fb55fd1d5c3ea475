"""Shogi and animal shogi."""

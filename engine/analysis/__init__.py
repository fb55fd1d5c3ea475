"""Judging games and positions: territory and reviews."""

"""Judging many positions at once: batches, reviews of games, and their reports."""

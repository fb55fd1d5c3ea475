"""Batched games: many in step on one device, each replaced as it ends."""

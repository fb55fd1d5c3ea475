"""Exact proofs."""

"""UCI, for chess."""

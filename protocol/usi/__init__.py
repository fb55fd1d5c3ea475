"""USI, for shogi."""

"""Playing a game: its moves and clocks, levels, passing and resigning."""

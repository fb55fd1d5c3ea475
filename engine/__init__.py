"""Rules, search and game records. Knows nothing of Flax, protocols or the terminal."""

"""Players, refereed matches and ratings."""

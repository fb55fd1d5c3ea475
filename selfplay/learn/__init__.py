"""Learning from a teacher: its positions, its answers, the files that keep them, and the fit."""

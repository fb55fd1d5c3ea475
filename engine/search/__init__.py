"""Monte Carlo tree search inside jit, for one tree or many."""

"""Our own architecture: a residual network with move, value and move-value heads."""

"""Runs of residual blocks as one kernel for Hopper GPUs, in Pallas Mosaic GPU."""

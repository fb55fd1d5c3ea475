"""lc0's networks: their files, inputs and outputs."""

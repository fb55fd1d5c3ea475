"""Hex's theorems for the solver: virtual connections and inferior cells."""

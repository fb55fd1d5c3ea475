"""Kept here and not read from the package's metadata, which is slow to look up."""

VERSION = "0.16.0"  # Lizzie warns of a second number below 15

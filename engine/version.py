"""Kept here and not read from the package's metadata, which is slow to look up."""

VERSION = "0.1.0"

"""Kept here and not read from the package's metadata, which is slow to look up."""

VERSION = "0.16.0"  # Lizzie warns of a second number below 15

# Shogi calls pgx's private functions, so it needs the release that it was tested on.
PGX_ADVICE = "needs the pgx extra: pip install 'pgx>=2.6,<2.7'"

"""Kept here and not read from the package's metadata, which is slow to look up."""

VERSION = "0.15.0"  # Lizzie warns of a second number below 15

# The games of pieces call pgx's private functions, so they need the release they were tested on.
PGX_ADVICE = "needs the pgx extra: pip install 'pgx>=2.6,<2.7'"

"""One game-record type, and one module per file format."""

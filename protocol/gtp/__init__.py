"""GTP: the server, its commands and dialects, and a client."""

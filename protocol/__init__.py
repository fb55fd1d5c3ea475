"""The GTP server and client."""

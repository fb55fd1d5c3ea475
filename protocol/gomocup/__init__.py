"""The Gomocup protocol, for Gomoku tournaments."""

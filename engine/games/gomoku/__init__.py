"""Gomoku, and tic-tac-toe as its smallest relative."""

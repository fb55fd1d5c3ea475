"""The formats that hold only Gomoku."""

"""The formats that hold only chess."""

"""The formats that hold only Hex."""

"""The formats that hold only Go."""

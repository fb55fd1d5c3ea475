"""The formats that hold only shogi."""

"""Tables of values, learned by temporal differences."""

"""KataGo's analysis engine: JSON queries in, JSON replies out, a line each."""

"""Go: its rules and handicap points."""

"""Training and testing tabular learners."""

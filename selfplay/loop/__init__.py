"""The closed loop: play, train, test, promote."""

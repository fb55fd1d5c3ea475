"""Batched self-play, replay data, the closed loop and matches."""

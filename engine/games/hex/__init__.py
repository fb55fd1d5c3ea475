"""Hex: its rules, and the bridges that its network is shown."""

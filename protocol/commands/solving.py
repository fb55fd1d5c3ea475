"""Proving positions."""

MENU = ""

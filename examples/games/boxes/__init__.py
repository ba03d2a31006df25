"""Dots and Boxes on four boxes, an example in docs/own-game.md of a turn of several steps."""

"""Breakthrough in which a lead of three pieces wins too, an example in docs/own-game.md."""

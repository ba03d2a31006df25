"""Misère tic-tac-toe, the first example in docs/own-game.md: whoever makes three in a row loses."""

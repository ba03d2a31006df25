"""Misère tic-tac-toe, the worked example of docs/code.md: whoever makes three in a row loses."""

"""Connect-N: tic-tac-toe, Connect Four, gomoku and everything between.

spec.py        the rules with all their options, and the presets; it imports no numba
plain_spec.py  the plain game's options, notation and drawing
rules.py       legal moves, and how a line is detected
windows.py     a running count of the stones in every run of K cells, and what each cell is worth
scorer.py      scores of moves and positions, read from those counts
tiny.py        exact scores for the 3x3 board
features.py    the planes that a network is shown
hints.py       further planes under gravity, for the networks of `train net`
engine.py      joins all these into one `Game`
records.py     reads other programs' files
fast/          SIMD loops for whole games, and an exact solver
master/        what the player `master` knows of five in a row and of Connect Four
variants/      a second engine, for lines that wrap, turns of several stones, and captures
"""

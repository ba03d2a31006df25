"""Go, with area scoring.

spec.py        the options, the notation and the drawing
board.py       how a position is stored, and quick questions about a point or a chain
rules.py       which moves are legal, making one, and counting the result
scorer.py      a score for every move, for skills 2 to 5
shapes.py      the 3x3 shapes that the scorer and the playouts look for
sacrifices.py  killing a dead group before passing
playout.py     the quick moves of MCTS's playouts
features.py    the planes that a network is shown
hints.py       further planes, for the networks of `train net`
ladders.py     reads ladders, for those hints
engine.py      joins all these into one `Game`
records.py     reads other people's SGF records
"""

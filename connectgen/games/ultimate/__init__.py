"""Ultimate tic-tac-toe: nine small boards, of which a side must win three in a line.

spec.py      the description and the drawing
rules.py     how a position is stored, which moves are legal, and making one
scorer.py    hand-made scores for moves and positions; and the playouts' moves
features.py  the planes that a network is shown
engine.py    joins those three into one `Game`
patterns.py  the learned evaluation of `master`

What it shares with nine-board is in the `nested` files of `games/kit/`.
"""

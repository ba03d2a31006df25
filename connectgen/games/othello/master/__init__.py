"""What `master` knows of Othello.

evaluation.py  the learned evaluation, and the record in which a search keeps its positions
endgame.py     an exact solver for the last moves of a game
patterns.py    joins those two into the `Patterns` that `master`'s search asks for
"""

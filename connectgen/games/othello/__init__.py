"""Othello, on boards of 4x4, 6x6 and 8x8.

spec.py          the option, the notation and the drawing
rules.py         the legal moves and the flips, on bitboards
scorer.py        hand-made scores for moves and positions; and the playouts' moves
engine.py        joins those two into one `Game`
random_games.py  a faster loop for skill 1, which plays eight games at once
master/          the learned evaluation and the endgame solver of `master`
records.py       reads other people's games, from WTHOR and PGN files
"""

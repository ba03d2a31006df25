"""Breakthrough, by Dan Troyka (2000), on boards of 5 to 10 cells a side.

spec.py      the option, the notation, the drawing and the words for people
rules.py     the legal moves and the end of a game, on bitboards
scorer.py    hand-made scores for moves and positions; and the playouts' moves
features.py  the planes that a network is shown
engine.py    joins those three into one `Game`
"""

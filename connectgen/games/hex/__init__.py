"""Hex, in which each side tries to join its two edges of the board with a chain of stones.

spec.py         the options, the notation and the drawing
rules.py        how a position is stored, which moves are legal, and making one
distances.py    how far each cell is from joining a side's edges
scorer.py       scores for moves and positions, from those distances; and the playouts' moves
connections.py  links to an edge that the opponent cannot cut
features.py     the planes that a network is shown, from the distances and the links
engine.py       joins all these into one `Game`
records.py      reads other people's SGF records
"""

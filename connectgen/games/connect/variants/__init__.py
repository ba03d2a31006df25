"""Connect-N's variants: lines that wrap, turns of several stones, and captures, in any mixture.

One engine plays them all, and holds the shape of the board in tables. The plain game never uses it.

spec.py      the three options, and all that they change in what the plain game declares
track.py     the board's lines, laid end to end in one array
rules.py     turns, captures, and how a line is detected
worth.py     a running count of the stones in every run of K cells, and what each cell is worth
threats.py   scores for the moves that win within this turn, or stop a win in the next
scorer.py    scores of all moves, and of positions
features.py  the planes that a network is shown
engine.py    joins these into one `Game`
"""

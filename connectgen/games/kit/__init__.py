"""Parts that several games share. A game takes what it needs.

scores.py           arrays with a score for every move, and random picks from them
any_scorer.py       the scorer of every game that has none of its own
misere_spec.py      the option `misere`, for any game
misere.py           its engine, which wraps the game's own
tuples.py           n-tuple features for `master`, as in Othello and Connect Four
squares.py          the eight ways to turn and mirror a square
winning_lines.py    finding the line that won, in order to draw it
sgf.py              reading the SGF records of Go and Hex

The games on nine small boards, nine-board and Ultimate tic-tac-toe, also share:

nested_spec.py      their notation, and what else they declare alike
nested.py           tables and jitted helpers for their rules and scorers
nested_patterns.py  their `Patterns` for `master`, all but the features
"""

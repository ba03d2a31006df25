"""What the player `master` knows of five in a row, and of Connect Four.

    threats.py     tables that classify what a stone would make in five in a row
    five_board.py  a board that keeps those classes up to date for every empty cell
    five.py        the moves, proofs and evaluation that the search asks of that board
    four.py        the same for Connect Four, on bitboards

`games/patterns.py` describes what the search expects of a game.
"""

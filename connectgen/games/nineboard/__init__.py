"""Nine-board tic-tac-toe: three in a row inside any of nine small boards wins.

    spec.py          the option, and the rules in words; it imports no numba
    rules.py         legal moves, and how a game ends
    scorer.py        scores of moves and positions
    engine.py        joins these two into one `Game`
    random_games.py  a SIMD loop for whole random games
    patterns.py      what the player `master` knows of the game

What it shares with ultimate tic-tac-toe is in `games/kit/nested*.py`.
"""

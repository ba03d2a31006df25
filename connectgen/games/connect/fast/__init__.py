"""Faster ways to the results of the plain rules, which the tests hold them to.

    dealt_games.py    random games without gravity, and quick replay of recorded ones
    falling_games.py  random games under gravity
    expert_games.py   five in a row at skill 5, with its scores from vector_scorer.py
    solver.py         exact values under gravity, on bitboard.py, with the opening book of book.py

`PlainRules` uses a `*_games.py` module only where its `suits` accepts the rules.
"""

"""What the commands draw, with rich. A command imports its view only if it prints no JSON.

positions.py is for `analyze` and `show`, and statistics.py for `stats` and `generate`. Both draw
their boards with analysis/diagram.py. standings.py has the tables of `match`, and comparison.py
that of `sweep`.
"""

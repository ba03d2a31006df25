"""What the commands draw, with rich. A command imports its view only if it prints no JSON.

board.py draws any grid of cells. positions.py uses it for `analyze` and `show`, and statistics.py
for `stats` and `generate`. standings.py has the tables of `match`.
"""

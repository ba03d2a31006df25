"""A Connect Four bot for `program:cmd=`. It reads the moves so far, and prints a move and a value.

connectgen match connect4 -p 'program:cmd=python connect4_bot.py' -p 1
"""

import sys


def wins(columns, at, side):
    """Whether this side would make four in a row by dropping a piece into column `at`."""
    height = len(columns[at])
    mine = {(a, b) for a, column in enumerate(columns) for b, s in enumerate(column) if s == side}
    return any(
        all(step == 0 or (at + step * da, height + step * db) in mine for step in range(n, n + 4))
        for da, db in ((1, 0), (0, 1), (1, 1), (1, -1))
        for n in range(-3, 1)
    )


for line in sys.stdin:
    moves, columns = line.split(), [[] for _ in range(7)]
    for ply, move in enumerate(moves):
        columns[int(move) - 1].append(ply % 2)
    free, side = [at for at in (3, 2, 4, 1, 5, 0, 6) if len(columns[at]) < 6], len(moves) % 2
    winning, blocking = ([at for at in free if wins(columns, at, s)] for s in (side, 1 - side))
    value = 1 if winning else -1 if len(blocking) > 1 else 0
    print((winning or blocking or free)[0] + 1, value, flush=True)

"""An intervention, as in studies of Othello-GPT: flip one disc, and get the new legal moves.

No game need reach the changed board. Usage: python flip_a_disc.py [MOVES [CELL]]
"""

import sys

import numpy as np

import connectgen

moves = sys.argv[1] if sys.argv[1:] else "f5d6c3d3c4f4f6f3e6e7"
names = connectgen.move_names("othello")
flipped = names.index(sys.argv[2] if sys.argv[2:] else "e6")

env = connectgen.Env("othello")
env.load(moves)
side = int(env.side[0])
stones = env.board[0].ravel() * (1 - 2 * side)  # +1 X, -1 O
changed = np.where(np.arange(64) == flipped, -stones, stones)

lines = ["".join("-XO"[stone] for stone in board) + " " + "XO"[side] for board in (stones, changed)]
for line, legal in zip(lines, connectgen.analyze(lines, game="othello")["legal"], strict=True):
    print(line, ";", *np.array(names)[legal])

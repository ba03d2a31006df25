"""Rebuild John Tromp's UCI Connect-4 data set. Needs the `book` extra.

python uci_connect4.py connect-4.csv

It is every position after eight plies in which nobody has won or could win at once, with mirror
images merged, and labelled with its value for the first player.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

import connectgen

PLIES, WINS, THREATS, LEGAL = 8, 6, 7, 2


def after(lines):
    env = connectgen.Env("connect4", len(lines))
    for cells in lines.T:
        env.step(cells)
    return env


def one_line_for_each_position(lines):
    env = after(lines)
    boards = [each.reshape(len(lines), -1) for each in (env.board, env.board[:, :, ::-1])]
    forms = [min(bytes(board), bytes(mirrored)) for board, mirrored in zip(*boards, strict=True)]
    first = np.unique(np.array(forms, object), return_index=True)[1]
    return lines[first[~env.done[first]]]


def finished_games(lines):
    """Labels are made for the positions of whole games, so play each line out at random."""
    env, cells = after(lines), list(lines.T)
    while not env.done.all():
        cells.append(env.choose(1))
        env.step(cells[-1])
    row, column = np.divmod(np.transpose(cells), 7)
    moves = [hashes[:plies] for hashes, plies in zip(column << 8 | row, env.ply, strict=True)]
    return pa.table({"moves": moves, "result": env.result})


lines = np.zeros((1, 0), int)
for _ in range(PLIES):
    parents, cells = np.nonzero(after(lines).legal)
    lines = one_line_for_each_position(np.c_[lines[parents], cells])

planes = after(lines).planes
lines = lines[~((planes[:, WINS] | planes[:, THREATS]) & planes[:, LEGAL]).any(axis=(1, 2))]

rows = list(
    connectgen.positions(
        finished_games(lines), game="connect4", label="perfect", min_ply=PLIES, max_ply=PLIES
    )
)
boards, values = (np.concatenate([each[name] for each in rows]) for name in ("board", "value"))
by_column = boards[:, ::-1].transpose(0, 2, 1).reshape(len(lines), -1)  # a1, a2, ... g6
names = np.array(["b", "x", "o"])[by_column]
labels = np.array(["draw", "win", "loss"])[values.astype(int)]
Path(sys.argv[1]).write_text("".join(",".join(row) + "\n" for row in np.c_[names, labels]))
print(
    f"{len(lines):,} positions:", {str(name): int((labels == name).sum()) for name in set(labels)}
)

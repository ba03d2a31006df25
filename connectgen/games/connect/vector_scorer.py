"""The sums of `scorer.py` for 32 games of five in a row, where a cell is a vector of a byte a game.

Every window is judged afresh on every ply, which costs less than looking after the few that a stone
has changed, a game at a time. A sum stops at BRIM, which is rare unless a window lacks one stone.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import lines
from connectgen.games.connect.spec import ConnectRules
from connectgen.jit.decorators import inlined
from connectgen.jit.lanes import LANES, capped_sum, larger, load_bytes, look_up, store_bytes
from connectgen.jit.machine import as_int, either, index, rolled
from connectgen.jit.records import Record, layout, new_record

BRIM = 255
GRAIN = 1 << scorer.GRAIN_BITS - 1  # sums are halved, as only a window of four stones is odd
BLOCKS, WINS = 1 << 12, 1 << 18  # exact worths, each above any sum of lesser ones
# A window's key is the sum of its stones, and at least EMPTY. With these three, no live window
# shares its key's lowest four bits with another kind of window.
EVEN_STONE, ODD_STONE, EMPTY = 17, 23, 13  # by turn, since a game may start on either
LONGEST_RUN = 6  # of windows side by side, which are added up together

TABLES = layout(
    worth=(np.uint8, (2, LANES)),  # by the turn and the key's lowest bits
    exact_worth=(np.int32, (2, 5 * ODD_STONE)),  # by the turn and the key
    bonus=(np.uint8, BRIM),
    centre=(np.int64, 4),  # the cells that have one
    first_run=(np.int64, LONGEST_RUN + 2),  # by their number of windows
    runs=(np.int64, (BRIM, 2)),  # where each starts, and its step
    first_window=(np.int16, BRIM + 1),  # by the cell that they cover
    windows=(np.int16, (20 * BRIM, 2)),  # like the runs
)


@lru_cache(maxsize=16)
def tables(rules: ConnectRules) -> Record:
    x, o = counts = np.array([(x, o) for x in range(5) for o in range(5 - x)]).T
    exact = np.where(counts.max(axis=0) == 4, BLOCKS, scorer.window_worth(5, x, o) // 2)
    exact[counts == 4], keys = WINS, x * EVEN_STONE + o * ODD_STONE
    worth, exact_worth = np.zeros((2, 16)), np.zeros((2, keys.max() + 1))
    worth[:, np.maximum(keys, EMPTY) % 16], exact_worth[:, keys] = np.minimum(exact, BRIM), exact

    windows = scorer.windows(rules)[1]
    crossing = np.bincount(windows.ravel(), minlength=rules.cells)
    bonus = scorer.empty_sums(rules) - crossing * scorer.ATTACK[5] - scorer.BASE
    by_cell = windows[np.argsort(windows, axis=None) // 5]
    runs = np.array(
        sorted(
            (min(len(cells) - 4 - first, LONGEST_RUN), cells[first], cells[1] - cells[0])
            for _, cells in lines(rules)
            for first in range(0, len(cells) - 4, LONGEST_RUN)
        )
    )
    return new_record(
        TABLES,
        worth=np.tile(worth, 2),
        exact_worth=exact_worth,
        bonus=bonus // 2,
        centre=np.argsort(bonus)[-4:],
        first_run=np.searchsorted(runs[:, 0], range(LONGEST_RUN + 2)),
        runs=LANES * runs[:, 1:],
        first_window=np.append(0, np.cumsum(crossing)),
        windows=LANES * np.diff(by_cell[:, :2], prepend=0),
    )


@inlined
def add_windows(t: Record, b: Record, turn: int) -> None:
    """To `b.sums`, from `b.stones`. Each length of run gets code of its own, in which the windows
    that it lacks fall away."""
    for cell in t.centre:
        _add(b.sums, cell * LANES, t.bonus[index(cell)])
    _add_runs(t, b, turn, 1)
    _add_runs(t, b, turn, 2)
    _add_runs(t, b, turn, 3)
    _add_runs(t, b, turn, 4)
    _add_runs(t, b, turn, 5)
    _add_runs(t, b, turn, 6)


@inlined
def _add_runs(t: Record, b: Record, turn: int, length: int) -> None:
    worth = load_bytes(t.worth[turn & 1], 0)
    for run in range(t.first_run[length], t.first_run[length + 1]):
        rolled()
        at, step = t.runs[index(run), 0], t.runs[index(run), 1]
        key = load_bytes(b.stones, at)
        for place in range(1, 4):
            key = key + load_bytes(b.stones, at + place * step)
        worths = (key, key, key, key, key, key)
        for window in range(length):
            key = key + load_bytes(b.stones, at + (window + 4) * step)
            latest = look_up(worth, larger(key, EMPTY))
            worths = (latest, worths[0], worths[1], worths[2], worths[3], worths[4])
            key = key - load_bytes(b.stones, at + window * step)
        _add_run(b.sums, at, step, length, worths)


@inlined
def _add_run(sums: Array, at: int, step: int, length: int, worths: tuple[int, ...]) -> None:
    """`worths` has the last window first. Each of the first five cells lies in the windows up to
    its own, and each later one in the last few."""
    total = worths[0] & 0
    for place in range(5):
        if place < length:
            total = capped_sum(total, worths[length - 1 - place])
        _add(sums, at + place * step, total)
    total = worths[0] & 0
    for back in range(length - 1):
        total = capped_sum(total, worths[back])
        _add(sums, at + (length + 3 - back) * step, total)


@inlined
def _add(sums: Array, at: int, worth: int) -> None:
    store_bytes(sums, at, capped_sum(load_bytes(sums, at), worth))


@inlined
def exact_score(t: Record, b: Record, lane: int, turn: int, cell: int) -> int:
    """Of one open cell in one game: WINS, BLOCKS, or its sum in whole grains."""
    total = as_int(t.bonus[index(cell)])
    for window in range(t.first_window[index(cell)], t.first_window[index(cell + 1)]):
        rolled()
        at, step, key = t.windows[index(window), 0] + lane, t.windows[index(window), 1], 0
        for place in range(5):
            key += b.stones[index(at + place * step)]
        total += t.exact_worth[turn & 1, index(key)]
    return either(total >= WINS, WINS, min(total & -GRAIN, BLOCKS))

"""The scores of `connect/scorer.py` for many games of five in a row, one in each SIMD lane.

A *window* is five cells in a line, and a cell scores the sum of its windows' worths. Each stone is
stored as a small number, so adding up a window's five bytes gives a key that says how many stones
of each side it holds. One byte shuffle turns all the keys into worths, which are added to the
window's cells. Sliding along a line, each key follows from the last by one addition and
subtraction.

Every window is scored afresh on every ply, which is faster in SIMD than updating a few, game by
game. Sums are bytes and saturate at 255. That is rare unless a window lacks only one stone.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import lines
from connectgen.games.connect.spec import ConnectRules
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.scalar import as_int, select, unsigned
from connectgen.jit.simd.lanes import LANES, capped_sum, larger, load_bytes, look_up, store_bytes

SATURATED = 255
GRAIN = 1 << scorer.GRAIN_BITS - 1  # scores this close tie; worths are halved to fit a byte
BLOCKS, WINS = 1 << 12, 1 << 18  # exact worths, each above any sum of lesser ones
# A key is the sum of a window's stones, raised to at least EMPTY. These values were picked so that
# its lowest four bits, which are all that the shuffle sees, tell apart the windows that can be won.
EVEN_STONE, ODD_STONE, EMPTY = 17, 23, 13  # placed on even turns, and on odd ones
LONGEST_RUN = 6  # a *run* is consecutive windows along one line, which are summed together

TABLES = layout(
    worth=(np.uint8, (2, LANES)),  # by the turn and the key's lowest bits
    exact_worth=(np.int32, (2, 5 * ODD_STONE)),  # by the turn and the key
    bonus=(np.uint8, SATURATED),
    centre=(np.int64, 4),  # the cells that have a bonus
    first_run=(np.int64, LONGEST_RUN + 2),  # by their number of windows
    runs=(np.int64, (SATURATED, 2)),  # where each starts, and its step
    first_window=(np.int16, SATURATED + 1),  # by the cell that they cover
    windows=(np.int16, (20 * SATURATED, 2)),  # where each starts, and its step
)


@lru_cache(maxsize=16)
def tables(rules: ConnectRules) -> Record:
    x, o = counts = np.array([(x, o) for x in range(5) for o in range(5 - x)]).T
    exact = np.where(counts.max(axis=0) == 4, BLOCKS, scorer.window_worth(5, x, o) // 2)
    exact[counts == 4], keys = WINS, x * EVEN_STONE + o * ODD_STONE
    worth, exact_worth = np.zeros((2, 16)), np.zeros((2, keys.max() + 1))
    worth[:, np.maximum(keys, EMPTY) % 16] = np.minimum(exact, SATURATED)
    exact_worth[:, keys] = exact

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
        worth=np.tile(worth, LANES // 16),
        exact_worth=exact_worth,
        bonus=bonus // 2,
        centre=np.argsort(bonus)[-4:],
        first_run=np.searchsorted(runs[:, 0], range(LONGEST_RUN + 2)),
        runs=LANES * runs[:, 1:],
        first_window=np.append(0, np.cumsum(crossing)),
        windows=LANES * np.diff(by_cell[:, :2], prepend=0),
    )


@inlined
def add_windows(tables: Record, boards: Record, turn: int) -> None:
    """Add the worth of every window to the `sums` of its cells.

    The length of a run is a constant in each call, so that its loops unroll into registers.
    """
    for cell in tables.centre:
        _add(boards.sums, cell * LANES, tables.bonus[unsigned(cell)])
    _add_runs(tables, boards, turn, 1)
    _add_runs(tables, boards, turn, 2)
    _add_runs(tables, boards, turn, 3)
    _add_runs(tables, boards, turn, 4)
    _add_runs(tables, boards, turn, 5)
    _add_runs(tables, boards, turn, 6)


@inlined
def _add_runs(tables: Record, boards: Record, turn: int, length: int) -> None:
    worth = load_bytes(tables.worth[turn & 1], 0)
    for run in range(tables.first_run[length], tables.first_run[length + 1]):
        at, step = tables.runs[unsigned(run), 0], tables.runs[unsigned(run), 1]
        key = load_bytes(boards.stones, at)
        for place in range(1, 4):
            key = key + load_bytes(boards.stones, at + place * step)
        worths = (key, key, key, key, key, key)
        for window in range(length):
            key = key + load_bytes(boards.stones, at + (window + 4) * step)
            latest = look_up(worth, larger(key, EMPTY))
            worths = (latest, worths[0], worths[1], worths[2], worths[3], worths[4])
            key = key - load_bytes(boards.stones, at + window * step)
        _add_run(boards.sums, at, step, length, worths)


@inlined
def _add_run(sums: Array, at: int, step: int, length: int, worths: tuple[int, ...]) -> None:
    """Add a run's worths, which come last window first, to its cells.

    The first five cells each lie in one more window than the cell before, so a running sum serves.
    The other cells are done in the same way, from the far end.
    """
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
def exact_score(tables: Record, boards: Record, lane: int, turn: int, cell: int) -> int:
    """One cell's score in one game, unsaturated: WINS, BLOCKS, or its sum rounded to a GRAIN."""
    total = as_int(tables.bonus[unsigned(cell)])
    for window in range(
        tables.first_window[unsigned(cell)], tables.first_window[unsigned(cell + 1)]
    ):
        at = tables.windows[unsigned(window), 0] + lane
        step = tables.windows[unsigned(window), 1]
        key = 0
        for place in range(5):
            key += boards.stones[unsigned(at + place * step)]
        total += tables.exact_worth[turn & 1, unsigned(key)]
    return select(total >= WINS, WINS, min(total & -GRAIN, BLOCKS))

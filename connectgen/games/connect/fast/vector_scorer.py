"""The scores of `connect/scorer.py` for many games of five in a row, one in each SIMD lane.

A *window* is five cells in a line, and a cell scores the sum of its windows' worths. Each stone is
stored as a small number, so adding up a window's five bytes gives a key that says how many stones
of each side it holds. One byte shuffle turns all the keys into worths, which are added to the
window's cells. Sliding along a line, each key follows from the last by one addition and
subtraction.

Every window is scored afresh on every ply, which is faster in SIMD than updating a few, game by
game. Sums are bytes and saturate at 255. That is rare unless a window lacks only one stone.

The record `boards` comes from `expert_games.py`. Its `stones` and `sums` have a vector for each
cell, with a byte for each game. Vectors are annotated as `int`, and `vector & 0` is one of zeros.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import lines
from connectgen.games.connect.windows import (
    ATTACK,
    BASE,
    GRAIN_BITS,
    empty_sums,
    list_windows,
    window_worth,
)
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.scalar import as_int, select, unsigned
from connectgen.jit.simd.lanes import LANES, capped_sum, larger, load_bytes, look_up, store_bytes

SATURATED = 255  # the largest byte, and so also the most cells that a board may have
GRAIN = 1 << (GRAIN_BITS - 1)  # scores this close tie; worths are halved to fit a byte
# The exact worths of a window with four stones. Each is above any sum of lesser worths.
BLOCKS = 1 << 12  # they are the opponent's
WINS = 1 << 18  # they are the mover's
# A key is the sum of a window's stones, raised to at least EMPTY. These values were picked so that
# its lowest four bits, which are all that the shuffle sees, tell apart the windows that can be won.
EVEN_STONE = 17  # placed on an even turn
ODD_STONE = 23  # placed on an odd turn
EMPTY = 13
LONGEST_RUN = 6  # a *run* is consecutive windows along one line, which are summed together

# Starts and steps are offsets into a board's array, where a cell takes LANES bytes.
TABLES = layout(
    worth=(np.uint8, (2, LANES)),  # by the turn's parity and the key's lowest four bits, repeated
    exact_worth=(np.int32, (2, 5 * ODD_STONE)),  # by the turn's parity and the whole key
    bonus=(np.uint8, SATURATED),  # by cell, what makes the centre the best first move
    centre=(np.int64, 4),  # the cells that may have a bonus
    first_run=(np.int64, LONGEST_RUN + 2),  # by a number of windows, where such `runs` begin
    runs=(np.int64, (SATURATED, 2)),  # the start and step of each, the shortest first
    first_window=(np.int16, SATURATED + 1),  # by cell, where those over it begin in `windows`
    windows=(np.int16, (20 * SATURATED, 2)),  # the start and step of each, up to 20 for a cell
)


@lru_cache(maxsize=16)
def tables(rules: PlainRules) -> Record:
    """Return the TABLES for these rules."""
    # Every mix of stones that leaves a window an empty cell. Worths are by the mover and the mix.
    counts = np.array([(even, odd) for even in range(5) for odd in range(5 - even)]).T
    keys = np.dot([EVEN_STONE, ODD_STONE], counts)
    exact = np.where(counts.max(axis=0) == 4, BLOCKS, window_worth(5, *counts) // 2)
    exact[counts == 4] = WINS
    worth = np.zeros((2, 16))
    worth[:, np.maximum(keys, EMPTY) % 16] = np.minimum(exact, SATURATED)
    exact_worth = np.zeros((2, keys.max() + 1))
    exact_worth[:, keys] = exact

    windows = list_windows(rules)[1]
    crossing = np.bincount(windows.ravel(), minlength=rules.cells)  # the windows over each cell
    bonus = empty_sums(rules) - crossing * ATTACK[5] - BASE
    by_cell = windows[
        np.argsort(windows, axis=None) // 5
    ]  # each window, once for each of its cells
    # Cut each line's windows into runs: their number of windows, first cell and step.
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
        windows=LANES * np.diff(by_cell[:, :2], prepend=0),  # the first cell, and the step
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
    """Score all the runs of `length` windows, and add their worths to their cells' sums."""
    worth = load_bytes(tables.worth[turn & 1], 0)
    for run in range(tables.first_run[length], tables.first_run[length + 1]):
        at = tables.runs[unsigned(run), 0]
        step = tables.runs[unsigned(run), 1]
        key = load_bytes(boards.stones, at)
        for place in range(1, 4):
            key = key + load_bytes(boards.stones, at + place * step)
        # A tuple stays in registers. Each worth is pushed onto its front, over these placeholders.
        worths = (key, key, key, key, key, key)
        for window in range(length):
            key = key + load_bytes(boards.stones, at + (window + 4) * step)  # its last cell
            latest = look_up(worth, larger(key, EMPTY))
            worths = (latest, worths[0], worths[1], worths[2], worths[3], worths[4])
            key = key - load_bytes(boards.stones, at + window * step)  # its first cell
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
    """Add a vector of worths to one cell's sums, saturating."""
    store_bytes(sums, at, capped_sum(load_bytes(sums, at), worth))


@inlined
def exact_score(tables: Record, boards: Record, lane: int, turn: int, cell: int) -> int:
    """Return one cell's unsaturated score in one game: WINS, BLOCKS, or a multiple of GRAIN."""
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
    return select(total >= WINS, WINS, min(total & -GRAIN, BLOCKS))  # `& -GRAIN` rounds down

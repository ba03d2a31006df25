"""Scores connect-N's moves and positions, from the counts that `windows.py` keeps.

A *window* is a run of K cells in which a line could be made. A move scores the total worth of its
cell's windows, which is in `pos.sums`, unless it wins, blocks a win or loses at once. Those get
WINNING, FORCED and LOSING, and are found in `pos.threats`: for each side, a bit for each cell that
would fill a window. Cell c is bit `c & 63` of word `c >> 6`.

`catch_up` brings `pos.sums` and `pos.threats` up to date, so it must come before either is read.
"""

from connectgen.core.batch import Array
from connectgen.games.connect.rules import Connect, completes_line
from connectgen.games.connect.windows import GRAIN_BITS, catch_up, margin
from connectgen.games.interface import FORCED, LOSING, WINNING, Position
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import (
    as_int,
    minus,
    no_unroll,
    select,
    trailing_zeros,
    unlikely,
    unsigned,
)
from connectgen.jit.simd.blocks import BLOCK, block_max, block_unpack

# Scores under gravity.
SAFE_COLUMN = 32  # added to ordinary moves, to set them well apart from those that lose at once
WASTES_THREAT = SAFE_COLUMN - 2  # a move under one's own threat, which the opponent then blocks


@inlined
def score_moves(game: Connect, pos: Position, scores: Array) -> int:
    """Score every cell for the side to move, and return the best score. Taken ones are negative."""
    catch_up(game, pos)
    side = pos.ply & 1
    if game.gravity:
        return _score_columns(game, pos, scores, side)

    best = any_threats = 0
    for start in range(0, game.score_count, BLOCK):
        # The mover's half of each sum, less its lowest bits.
        block_unpack(scores, pos.sums[margin(pos) :], start, side, GRAIN_BITS)
        best = max(best, block_max(scores, start))
        any_threats |= pos.threats[unsigned(start >> 6), 0] | pos.threats[unsigned(start >> 6), 1]

    if unlikely(any_threats):
        for word in range(game.score_count >> 6):
            no_unroll()
            threats = pos.threats[word, 0] | pos.threats[word, 1]
            while threats:
                cell = 64 * word + trailing_zeros(threats)
                threats &= minus(threats, 1)  # clear the lowest bit
                if _wins_at(game, pos, cell, side):
                    scores[cell] = WINNING
                elif _wins_at(game, pos, cell, 1 - side):
                    scores[cell] = FORCED
                best = max(best, scores[cell])
    return best


@inlined
def _score_columns(game: Connect, pos: Position, scores: Array, side: int) -> int:
    """Score the moves under gravity, where a move also opens the cell above to the opponent."""
    clear_scores(game, scores)
    best = 0
    for slot in range(pos.open_count):
        no_unroll()
        cell = as_int(pos.open[slot])
        above = select(cell >= game.columns, cell - game.columns, cell)  # itself in the top row
        # Take off a quarter of what the opened cell is worth to the opponent. The first move is
        # exempt, so that it stays in the centre.
        opens = (above != cell) & (pos.ply > 0)
        total = _sum_at(pos, cell, side) - opens * (_sum_at(pos, above, 1 - side) >> 2)
        score = max(SAFE_COLUMN + (total >> GRAIN_BITS), LOSING + 1)
        # Each case overrides those before it.
        score = select(_wins_at(game, pos, above, side), WASTES_THREAT, score)
        score = select(_wins_at(game, pos, above, 1 - side), LOSING, score)
        score = select(_wins_at(game, pos, cell, 1 - side), FORCED, score)
        score = select(_wins_at(game, pos, cell, side), WINNING, score)
        scores[unsigned(cell)] = score
        best = max(best, score)
    return best


@inlined
def _wins_at(game: Connect, pos: Position, cell: int, side: int) -> bool:
    """Return whether this side's stone on the cell would win. Call `catch_up` first."""
    # A small board has one word of threats, and a constant index lets that stay in a register.
    word = cell >> 6 if game.cells > 64 else 0
    fills_window: bool = (pos.threats[unsigned(word), side] >> (cell & 63) & 1) != 0
    if unlikely(game.exact & fills_window):  # the line may be too long
        return completes_line(game, pos, cell, side)
    return fills_window


@inlined
def _sum_at(pos: Position, cell: int, side: int) -> int:
    """Return one side's 16-bit half of a cell's sum."""
    return as_int((pos.sums[unsigned(margin(pos) + cell)] >> (16 * side)) & 0xFFFF)


@inlined
def evaluate(game: Connect, pos: Position) -> int:
    """Return the worth of the mover's windows, less that of the opponent's."""
    catch_up(game, pos)
    for_x = 0
    for slot in range(4 * game.cells):
        for_x += game.tables.standing[pos.windows[slot]]
    return -for_x if pos.ply & 1 else for_x


@jitted
def cell_worth(game: Connect, pos: Position, cell: int, side: int) -> int:
    """Return what an empty cell is worth to a side for its own lines, leaving defence aside."""
    catch_up(game, pos)
    if completes_line(game, pos, cell, side):
        return WINNING
    tables = game.tables
    total = 0
    for direction in range(4):
        for nth in range(game.connect):
            total += tables.attack[side, pos.windows[tables.first_slot[cell, direction] + nth]]
    return total

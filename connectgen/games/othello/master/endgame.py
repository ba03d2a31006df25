"""Othello's exact final lead, with the empty cells going to the winner.

Every search has a null window: it asks only whether the lead is above `alpha`, and returns a bound
that says so. `final_lead` closes in on the lead with several, as in Plaat's MTD(f).

Near the end, a node must be cheap: `_near_end` keeps no list and no table, and plays first where a
quarter of the board has an odd number of empty cells. Further out, `_search` pays for a good order.
It tries first the moves that leave the opponent the fewest, and uses the learned evaluation too.
"""

import numpy as np

from connectgen.games.othello.master.evaluation import EIGHT, advance, evaluate, set_discs
from connectgen.games.othello.rules import after, moves_of
from connectgen.games.patterns import LEVELS, State, spend
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.scalar import (
    count_bits,
    high_product,
    minus,
    prefetch,
    select,
    shift_down,
    times,
    trailing_zeros,
    unsigned,
)

NEAR_END, LOOKING_AHEAD, EVALUATING = 6, 10, 12  # empty cells
NODES_A_NODE = 4  # a node of `master`'s own search takes as long as this many of the solver's
NO_LEAD = 100  # more than any

_CORNERS, _X_CELLS = 0x8100_0000_0000_0081 - 2**64, 0x0042_0000_0000_4200
_SIDES, _END_ROWS = 0x8181_8181_8181_8181 - 2**64, 0xFF00_0000_0000_00FF - 2**64
_QUARTERS = np.array([0x0F0F_0F0F, 0xF0F0_F0F0, 0x0F0F_0F0F << 32, (0xF0F0_F0F0 << 32) - 2**64])
_QUARTER_OF = _QUARTERS[np.arange(64) // 4 % 2 + np.arange(64) // 32 * 2]
_SPREAD, _SPREAD_TOO = 0x9E3779B97F4A7C15 - 2**64, 0xBF58476D1CE4E5B9 - 2**64


@inlined
def lead_at_end(own: int, other: int, empties: int) -> int:
    lead = count_bits(own) - count_bits(other)
    return lead + empties * ((lead > 0) - (lead < 0))


@inlined
def _last_cell(own: int, other: int, cell: int) -> int:
    """The lead with one cell left."""
    theirs, ours = after(EIGHT, own, other, cell)
    if theirs == other:
        ours, theirs = after(EIGHT, other, own, cell)
        if ours == own:
            return lead_at_end(own, other, 1)
    return count_bits(ours) - count_bits(theirs)


@inlined
def _two_cells(own: int, other: int, empty: int, alpha: int) -> int:
    """The lead with two cells left, or -NO_LEAD if the mover can play neither."""
    first, best = empty & minus(0, empty), -NO_LEAD
    theirs, ours = after(EIGHT, own, other, first)
    if theirs != other:
        best = -_last_cell(theirs, ours, empty ^ first)
    if best <= alpha:
        theirs, ours = after(EIGHT, own, other, empty ^ first)
        if theirs != other:
            best = max(best, -_last_cell(theirs, ours, first))
    return best


@jitted
def _last_two(own: int, other: int, empty: int, alpha: int) -> int:
    best = _two_cells(own, other, empty, alpha)
    if best != -NO_LEAD:
        return best
    best = _two_cells(other, own, empty, -alpha - 1)
    return lead_at_end(own, other, 2) if best == -NO_LEAD else -best


@jitted
def _near_end(state: State, own: int, other: int, empty: int, odd: int, alpha: int) -> int:
    """`odd` has the quarters with an odd number of empty cells. At least three cells are left."""
    moves, best = moves_of(EIGHT, own, other) & empty, -NO_LEAD
    if not moves:
        if not moves_of(EIGHT, other, own) & empty:
            return lead_at_end(own, other, count_bits(empty))
        return -_near_end(state, other, own, empty, odd, -alpha - 1)
    state.solver_nodes += 2
    while moves:
        preferred = select(moves & odd, moves & odd, moves)
        move = preferred & minus(0, preferred)
        moves ^= move
        theirs, ours = after(EIGHT, own, other, move)
        if count_bits(empty) == 3:
            lead = -_last_two(theirs, ours, empty ^ move, -alpha - 1)
        else:
            changed = odd ^ _QUARTER_OF[unsigned(trailing_zeros(move))]
            lead = -_near_end(state, theirs, ours, empty ^ move, changed, -alpha - 1)
        if lead > alpha:
            return lead
        best = max(best, lead)
    return best


@inlined
def _odd_quarters(empty: int) -> int:
    odd = 0
    for quarter in _QUARTERS:
        odd |= quarter * (count_bits(empty & quarter) & 1)
    return odd


@inlined
def _along(bits: int, step: int) -> int:
    return bits << step | shift_down(bits, step)


@inlined
def _stable(discs: int, taken: int) -> int:
    """Discs that never flip: each axis is full, or has an edge or such a disc beside them."""
    rows, columns = taken & taken >> 4, taken & (taken << 32 | shift_down(taken, 32))
    rows, columns = rows & rows >> 2, columns & (columns << 16 | shift_down(columns, 48))
    rows, columns = rows & rows >> 1, columns & (columns << 8 | shift_down(columns, 56))
    across, down = times(rows & 0x0101_0101_0101_0101, 255) | _SIDES, columns | _END_ROWS
    stable, grown = -1, 0
    while grown != stable:
        stable = grown
        grown = discs & (across | _along(stable, 1)) & (down | _along(stable, 8))
        grown &= _SIDES | _END_ROWS | _along(stable, 7) & _along(stable, 9)
    return stable


@inlined
def _key(state: State, own: int, other: int) -> tuple[int, int]:
    """A position's key, and its place in the table."""
    hashed = times(own, _SPREAD) ^ high_product(own, _SPREAD_TOO)
    hashed = times(hashed ^ other, _SPREAD_TOO) ^ high_product(hashed ^ other, _SPREAD)
    return hashed ^ state.salt, 2 * (shift_down(hashed, 32) & state.solver_mask)


@inlined
def _recall(state: State, key: int, at: int) -> tuple[int, int, int]:
    """The least and the most that the lead can be, and the best move's cell, or 64."""
    if state.solver_table[unsigned(at)] != key:
        return -NO_LEAD, NO_LEAD, 64
    entry = state.solver_table[unsigned(at + 1)]
    return (entry & 255) - NO_LEAD, (entry >> 8 & 255) - NO_LEAD, entry >> 16


@jitted
def _judge_moves(
    tables: Record, state: State, own: int, other: int, listed: Record, count: int
) -> None:
    """Add the learned evaluation to each move's priority."""
    parent, child = state.levels[LEVELS + 2], state.levels[LEVELS + 3]
    set_discs(tables, parent, own, other)
    for slot in range(count):
        advance(tables, parent, child, 1 << (listed[0, slot] & 63))
        listed[0, slot] -= evaluate(tables, child) << 12
    state.solver_nodes += NODES_A_NODE * count


@jitted
def _search(tables: Record, state: State, own: int, other: int, alpha: int) -> int:
    empty = tables.cells & ~(own | other)
    left = count_bits(empty)
    if left <= NEAR_END:
        if left > 2:
            return _near_end(state, own, other, empty, _odd_quarters(empty), alpha)
        if left == 2:
            return _last_two(own, other, empty, alpha)
        return _last_cell(own, other, empty) if left else lead_at_end(own, other, 0)
    moves = moves_of(EIGHT, own, other) & empty
    if not moves:
        if not moves_of(EIGHT, other, own) & empty:
            return lead_at_end(own, other, left)
        return -_search(tables, state, other, own, -alpha - 1)

    # 1. The table may know the answer, and otherwise knows a good move.
    key, at = _key(state, own, other)
    low, high, known = _recall(state, key, at)
    if low > alpha or high <= alpha:
        return low if low > alpha else high
    spent = state.solver_nodes // NODES_A_NODE + 1
    state.solver_nodes = state.solver_nodes % NODES_A_NODE
    if not spend(state, spent):
        return 0

    # 2. Stability cut-off: the opponent keeps its stable discs, whatever happens.
    cells = count_bits(tables.cells)
    if alpha >= cells - 2 * count_bits(other) + 8:
        most = cells - 2 * count_bits(_stable(other, own | other))
        if most <= alpha:
            return most

    # 3. Fastest first: order the moves by how few replies they leave.
    listed, count, odd = state.solver_moves[unsigned(left)], 0, _odd_quarters(empty)
    while moves:
        cell, moves = trailing_zeros(moves), moves & minus(moves, 1)
        theirs, ours = after(EIGHT, own, other, 1 << cell)
        if left > NEAR_END + 1:
            prefetch(state.solver_table, _key(state, theirs, ours)[1])
        replies = moves_of(EIGHT, theirs, ours) & empty
        priority = (cell == known) * 10_000 - 64 * (
            count_bits(replies) + count_bits(replies & _CORNERS)
        )
        priority += (
            48 * (_CORNERS >> cell & 1) - 32 * (_X_CELLS >> cell & 1) + 24 * (odd >> cell & 1)
        )
        listed[0, count] = priority << 12 | count << 6 | cell
        listed[1, count] = theirs
        listed[2, count] = ours
        count += 1
    state.solver_nodes += count

    # 4. Enhanced transposition cut-off: the table may show that one of them refutes at once.
    for slot in range(count if left >= LOOKING_AHEAD else 0):
        child_key, child_at = _key(state, listed[1, slot], listed[2, slot])
        least = -_recall(state, child_key, child_at)[1]
        if least > alpha:
            return least
    if left >= EVALUATING and count > 1 and known == 64:
        _judge_moves(tables, state, own, other, listed, count)

    # 5. Try them in that order, until one is good enough.
    best, best_cell = -NO_LEAD, 64
    for tried in range(count):
        entry = listed[0, tried]
        for slot in range(tried + 1, count):
            listed[0, slot], entry = min(listed[0, slot], entry), max(listed[0, slot], entry)
        slot = unsigned(entry >> 6 & 63)
        lead = -_search(tables, state, listed[1, slot], listed[2, slot], -alpha - 1)
        if lead > best:
            best, best_cell = lead, entry & 63
            if best > alpha:
                break
    if state.nodes_left >= 0:
        low, high, known = (best, high, best_cell) if best > alpha else (low, best, known)
        state.solver_table[unsigned(at)] = key
        state.solver_table[unsigned(at + 1)] = low + NO_LEAD | high + NO_LEAD << 8 | known << 16
    return best


@jitted
def final_lead(
    tables: Record, state: State, own: int, other: int, guess: int, alpha: int, beta: int
) -> int:
    """The lead if it lies between alpha and beta, or else a bound at or beyond one of them."""
    low, high = -64, 64
    while low < high and low < beta and high > alpha and state.nodes_left >= 0:
        edge = min(max(guess, low + 1, alpha + 1), high, beta)
        guess = _search(tables, state, own, other, edge - 1)
        low, high = (guess, high) if guess >= edge else (low, guess)
    return high if high <= alpha else low

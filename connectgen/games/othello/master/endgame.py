"""Othello's endgame solver: the mover's exact final lead, with the empty cells going to the winner.

Every search has a null window: it asks only whether the lead is above `alpha`. If so, it returns a
lower bound above alpha, and otherwise an upper bound at or below it. The opponent's search then has
`-alpha - 1`. `final_lead` closes in on the lead with several searches, as in Plaat's MTD(f).

The fewer cells are empty, the cheaper a node must be. So the work passes down from `_search`, which
has a table and orders its moves well, through `_near_end`, to `_last_two` and `_last_cell`.

Sets of cells are bitboards of an 8x8 board, where bit n is cell n, row by row. `own` is the mover's
discs, and `other` the opponent's. After a move, the same two sides' are `ours` and `theirs`.
`evaluation.py` lays out `tables` and `state`. No result means anything once `state.nodes_left` is
negative.
"""

import numpy as np

from connectgen.games.othello.master.evaluation import EIGHT, advance, evaluate, set_discs
from connectgen.games.othello.rules import after, beside, moves_of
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

# Numbers of empty cells.
NEAR_END = 6  # with at most this many, `_near_end` takes over
LOOKING_AHEAD = 10  # with at least this many, the table is asked about every move beforehand
EVALUATING = 12  # with at least this many, the learned evaluation helps to order the moves

NODES_A_NODE = 4  # a node of `master`'s own search takes as long as this many of the solver's
NO_LEAD = 100  # more than any lead
NO_CELL = 64  # in place of a best move

# A list of moves has three rows. Row 0 has a word for each move, which sorts by its priority. From
# the top bits down, that holds the priority, the move's column in the list, and its cell. In that
# column, rows 1 and 2 have `theirs` and `ours` after the move.
_PRIORITY_AT = 12
_COLUMN_AT = 6
_FIELD_MASK = 63

# Bitboards are signed, so a constant with its top bit set is written less 2 ** 64.
_CORNERS = 0x8100_0000_0000_0081 - 2**64
_X_SQUARES = 0x0042_0000_0000_4200  # the cells diagonally beside the corners
_SIDES = 0x8181_8181_8181_8181 - 2**64
_END_ROWS = 0xFF00_0000_0000_00FF - 2**64
_LEFT_EDGE = 0x0101_0101_0101_0101
_QUARTERS = np.array([0x0F0F_0F0F, 0xF0F0_F0F0, 0x0F0F_0F0F << 32, (0xF0F0_F0F0 << 32) - 2**64])
_QUARTER_OF = _QUARTERS.reshape(2, 2).repeat(4, axis=0).repeat(4, axis=1).ravel()  # by cell

# Odd multipliers that spread a hash's bits, from SplitMix64.
_SPREAD = 0x9E3779B97F4A7C15 - 2**64
_SPREAD_TOO = 0xBF58476D1CE4E5B9 - 2**64


@inlined
def lead_at_end(own: int, other: int, empties: int) -> int:
    """Return the lead of `own` in a finished game, whose winner gets the `empties` empty cells."""
    lead = count_bits(own) - count_bits(other)
    return lead + empties * ((lead > 0) - (lead < 0))  # times the lead's sign


@inlined
def _last_cell(own: int, other: int, cell: int) -> int:
    """Return the exact lead with one cell left, which is given as a bit."""
    theirs, ours = after(EIGHT, own, other, cell)
    if theirs == other:  # nothing flipped, so the mover must pass
        ours, theirs = after(EIGHT, other, own, cell)
        if ours == own:  # and the opponent cannot play there either
            return lead_at_end(own, other, 1)
    return count_bits(ours) - count_bits(theirs)


@inlined
def _try_two_cells(own: int, other: int, empty: int, alpha: int) -> int:
    """Search the mover's moves with two cells left. Return -NO_LEAD if it can play neither."""
    first = empty & minus(0, empty)  # the lowest bit
    best = -NO_LEAD
    theirs, ours = after(EIGHT, own, other, first)
    if theirs != other:  # something flipped, so the move is legal
        best = -_last_cell(theirs, ours, empty ^ first)
    if best <= alpha:
        theirs, ours = after(EIGHT, own, other, empty ^ first)
        if theirs != other:
            best = max(best, -_last_cell(theirs, ours, first))
    return best


@jitted
def _last_two(own: int, other: int, empty: int, alpha: int) -> int:
    """Search a position with two cells left, in which either side may have to pass."""
    best = _try_two_cells(own, other, empty, alpha)
    if best != -NO_LEAD:
        return best
    best = _try_two_cells(other, own, empty, -alpha - 1)
    return lead_at_end(own, other, 2) if best == -NO_LEAD else -best


@jitted
def _near_end(state: State, own: int, other: int, empty: int, odd: int, alpha: int) -> int:
    """Search a position with three to NEAR_END cells left, with no table and no list of moves.

    `odd` has the quarters of the board with an odd number of empty cells. Moves there are tried
    first, since the mover may then get that quarter's last move as well. This is *parity*.
    """
    moves = moves_of(EIGHT, own, other) & empty
    if not moves:  # the game is over, or the mover passes
        if not moves_of(EIGHT, other, own) & empty:
            return lead_at_end(own, other, count_bits(empty))
        return -_near_end(state, other, own, empty, odd, -alpha - 1)
    state.solver_nodes += 2  # one more for `_last_two` and `_last_cell`, which count no nodes
    best = -NO_LEAD
    while moves:
        preferred = select(moves & odd, moves & odd, moves)
        move = preferred & minus(0, preferred)  # the lowest bit
        moves ^= move
        theirs, ours = after(EIGHT, own, other, move)
        if count_bits(empty) == 3:
            lead = -_last_two(theirs, ours, empty ^ move, -alpha - 1)
        else:
            next_odd = odd ^ _QUARTER_OF[unsigned(trailing_zeros(move))]
            lead = -_near_end(state, theirs, ours, empty ^ move, next_odd, -alpha - 1)
        if lead > alpha:
            return lead
        best = max(best, lead)
    return best


@inlined
def _odd_quarters(empty: int) -> int:
    """Return all the cells of the quarters that have an odd number of empty ones."""
    odd = 0
    for quarter in _QUARTERS:
        odd |= quarter * (count_bits(empty & quarter) & 1)  # all of the quarter, or none of it
    return odd


@inlined
def _stable(discs: int, taken: int) -> int:
    """Return some of one side's discs that can never flip, given all the cells that are `taken`.

    A disc is safe along an axis if it has an edge or another stable disc beside it there, or if
    that axis is a full row or column. It is stable if it is safe along all four.
    """
    # Fold each row onto its first cell, whose bit then says whether the row is full. The product
    # spreads that bit over the row again.
    rows = taken & (taken >> 4)
    rows &= rows >> 2
    rows &= rows >> 1
    safe_across = times(rows & _LEFT_EDGE, 0xFF) | _SIDES
    # Rotate the board by four rows, two and one. Only full columns survive all three.
    columns = taken & ((taken << 32) | shift_down(taken, 32))
    columns &= (columns << 16) | shift_down(columns, 48)
    columns &= (columns << 8) | shift_down(columns, 56)
    safe_down = columns | _END_ROWS

    # Grow the set from nothing, until it stays the same. Steps of 7 and 9 are the diagonals.
    stable = -1
    grown = 0
    while grown != stable:
        stable = grown
        grown = discs & (safe_across | beside(stable, 1)) & (safe_down | beside(stable, 8))
        grown &= _SIDES | _END_ROWS | (beside(stable, 7) & beside(stable, 9))
    return stable


@inlined
def _key(state: State, own: int, other: int) -> tuple[int, int]:
    """Return a position's key, and the index in the table at which that key belongs."""
    hashed = times(own, _SPREAD) ^ high_product(own, _SPREAD_TOO)
    hashed = times(hashed ^ other, _SPREAD_TOO) ^ high_product(hashed ^ other, _SPREAD)
    return hashed ^ state.salt, 2 * (shift_down(hashed, 32) & state.solver_mask)


@inlined
def _recall(state: State, key: int, at: int) -> tuple[int, int, int]:
    """Return what the table knows of a position: its least lead, its greatest, and its best cell.

    An entry has a byte for each, from the lowest up. The leads are stored plus NO_LEAD.
    """
    if state.solver_table[unsigned(at)] != key:
        return -NO_LEAD, NO_LEAD, NO_CELL
    entry = state.solver_table[unsigned(at + 1)]
    return (entry & 0xFF) - NO_LEAD, ((entry >> 8) & 0xFF) - NO_LEAD, entry >> 16


@jitted
def _judge_moves(
    tables: Record, state: State, own: int, other: int, listed: Record, count: int
) -> None:
    """Lower each listed move's priority by the learned evaluation that it leaves the opponent."""
    parent = state.levels[LEVELS + 2]  # two spare levels, past any that `master`'s search uses
    child = state.levels[LEVELS + 3]
    set_discs(tables, parent, own, other)
    for slot in range(count):
        advance(tables, parent, child, 1 << (listed[0, slot] & _FIELD_MASK))
        listed[0, slot] -= evaluate(tables, child) << _PRIORITY_AT
    state.solver_nodes += NODES_A_NODE * count


@jitted
def _search(tables: Record, state: State, own: int, other: int, alpha: int) -> int:
    """Search any position, and return a bound that says whether its lead is above `alpha`."""
    # 1. Hand the last few cells to the cheaper searches, and deal with a pass or the game's end.
    empty = tables.cells & ~(own | other)
    empties = count_bits(empty)
    if empties <= NEAR_END:
        if empties > 2:
            return _near_end(state, own, other, empty, _odd_quarters(empty), alpha)
        if empties == 2:
            return _last_two(own, other, empty, alpha)
        return _last_cell(own, other, empty) if empties else lead_at_end(own, other, 0)
    moves = moves_of(EIGHT, own, other) & empty
    if not moves:
        if not moves_of(EIGHT, other, own) & empty:
            return lead_at_end(own, other, empties)
        return -_search(tables, state, other, own, -alpha - 1)

    # 2. The table may know the answer, and otherwise may know a good move.
    key, at = _key(state, own, other)
    low, high, table_cell = _recall(state, key, at)
    if low > alpha:
        return low
    if high <= alpha:
        return high

    # 3. Charge the budget for this node, and for the cheaper ones since the last charge.
    spent = state.solver_nodes // NODES_A_NODE + 1
    state.solver_nodes %= NODES_A_NODE
    if not spend(state, spent):
        return 0

    # 4. Stability cut-off: the opponent keeps its stable discs, whatever happens. Finding them is
    # slow, so it is tried only if the cut-off would hold with four of its discs to spare.
    cells = count_bits(tables.cells)
    if alpha >= cells - 2 * count_bits(other) + 8:
        most = cells - 2 * count_bits(_stable(other, own | other))
        if most <= alpha:
            return most

    # 5. List the moves. The table's comes first. The rest go *fastest first*: by how few replies
    # they leave, where a corner counts twice. Corners, X-squares and parity break near ties.
    listed = state.solver_moves[unsigned(empties)]
    count = 0
    odd = _odd_quarters(empty)
    while moves:
        cell = trailing_zeros(moves)
        moves &= minus(moves, 1)  # drop the lowest bit
        theirs, ours = after(EIGHT, own, other, 1 << cell)
        if empties > NEAR_END + 1:  # the next ply will look in the table
            prefetch(state.solver_table, _key(state, theirs, ours)[1])
        replies = moves_of(EIGHT, theirs, ours) & empty
        priority = (
            10_000 * (cell == table_cell)
            - 64 * (count_bits(replies) + count_bits(replies & _CORNERS))
            + 48 * ((_CORNERS >> cell) & 1)
            - 32 * ((_X_SQUARES >> cell) & 1)
            + 24 * ((odd >> cell) & 1)
        )
        listed[0, count] = (priority << _PRIORITY_AT) | (count << _COLUMN_AT) | cell
        listed[1, count] = theirs
        listed[2, count] = ours
        count += 1
    state.solver_nodes += count

    # 6. Enhanced transposition cut-off: the table may show that one of the moves is good enough.
    if empties >= LOOKING_AHEAD:
        for slot in range(count):
            child_key, child_at = _key(state, listed[1, slot], listed[2, slot])
            least = -_recall(state, child_key, child_at)[1]  # the opponent's greatest lead, negated
            if least > alpha:
                return least
    if empties >= EVALUATING and count > 1 and table_cell == NO_CELL:
        _judge_moves(tables, state, own, other, listed, count)

    # 7. Try the moves by their priorities, until one is good enough.
    best = -NO_LEAD
    best_cell = NO_CELL
    for tried in range(count):
        # One pass of a selection sort takes out the highest word, and leaves the others behind it.
        chosen = listed[0, tried]
        for slot in range(tried + 1, count):
            rival = listed[0, slot]
            listed[0, slot] = min(rival, chosen)
            chosen = max(rival, chosen)
        column = unsigned((chosen >> _COLUMN_AT) & _FIELD_MASK)
        lead = -_search(tables, state, listed[1, column], listed[2, column], -alpha - 1)
        if lead > best:
            best = lead
            best_cell = chosen & _FIELD_MASK
            if best > alpha:
                break

    # 8. Store the new bound, as `_recall` reads it, unless the search was cut short.
    if state.nodes_left >= 0:
        if best > alpha:
            low = best
            table_cell = best_cell
        else:
            high = best
        state.solver_table[unsigned(at)] = key
        state.solver_table[unsigned(at + 1)] = (
            (low + NO_LEAD) | ((high + NO_LEAD) << 8) | (table_cell << 16)
        )
    return best


@jitted
def final_lead(
    tables: Record, state: State, own: int, other: int, guess: int, alpha: int, beta: int
) -> int:
    """Return the lead if it lies between alpha and beta, or else a bound at or beyond one of them.

    The nearer the first `guess` is, the fewer searches that takes.
    """
    # The lead is known to lie from `low` to `high`. Each search moves one of them.
    low = -64
    high = 64
    while low < high and low < beta and high > alpha and state.nodes_left >= 0:
        # Ask whether the lead reaches the guess, or the nearest value that is still in question.
        target = min(max(guess, low + 1, alpha + 1), high, beta)
        guess = _search(tables, state, own, other, target - 1)
        if guess >= target:
            low = guess
        else:
            high = guess
    return high if high <= alpha else low

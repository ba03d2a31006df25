"""Principal variation search, below the root.

Depths count quarter plies, so that a forced move can cost less than a whole one. Values are
fail-soft: one at or below alpha is an upper bound, and one at or above beta a lower bound. None
means anything once `state.nodes_left` is negative.

The pruning is speculative, but never makes a proof: while a node looks lost, all its moves are
tried.
"""

import numpy as np

from connectgen.games.interface import UNKNOWN
from connectgen.games.kit.scores import MOVE_BITS, MOVE_MASK
from connectgen.games.patterns import (
    LARGEST_EVALUATION,
    LEVELS,
    PROVEN,
    UNSURE,
    WIN,
    Patterns,
    State,
    Style,
    make,
    spend,
    take_back,
)
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, new_record, padded
from connectgen.jit.scalar import as_int, prefetch, unsigned
from connectgen.players.search.negamax import take_best

Work = Record  # of the type WORK

PLY = 4  # one ply, as a depth
INFINITY = (1 << 15) - 1
FEW_MOVES = 6  # with no more than these, a move costs only `forced_cost`
MOST_MOVES = padded(MAX_SIDE**2 + 1)
TABLE_BITS = 21  # at most, with 16 bytes an entry
# An entry of the transposition table, from its top bits down: the value, the depth that it was
# searched to, the best move, and a bit for each bound that the value is.
_VALUE_AT = 32
_DEPTH_AT = 16
_MOVE_AT = 2
_DEPTH_MASK = 0xFFFF
AT_LEAST = 1
AT_MOST = 2
_NONE = MOVE_MASK  # in place of a move
assert MOST_MOVES <= MOVE_MASK < 1 << (_DEPTH_AT - _MOVE_AT)
assert PLY * LEVELS <= _DEPTH_MASK
assert LARGEST_EVALUATION < PROVEN - UNSURE < WIN - UNSURE < PROVEN < WIN < INFINITY

# What a move's priority gains as the table's move, as the killer, and at most from its history.
_FIRST = 1 << 18
_KILLER = 150
_MOST_HISTORY = 200
# Four times the binary logarithm, in whole numbers: that of the fourth power.
_LOG = np.array([max((count**4).bit_length() - 1, 0) for count in range(MOST_MOVES)])

# The settings and the memory of one search at a time.
WORK = layout(
    **dict.fromkeys(Style._fields, np.int64),
    table_mask=np.int64,
    root_count=np.int64,  # the number of the root's moves
    every_move=np.int64,  # whether each of them needs a value of its own
    listed=(np.int32, (LEVELS + 1, MOST_MOVES)),  # by level: moves, with their priorities
    killers=(np.int32, LEVELS + 1),  # the move that last caused a cut-off at each level
    cut_offs=(np.int32, (2, MOST_MOVES)),  # by side and move: the history heuristic
    bonus=(np.int32, MOST_MOVES),  # at the root, by move: the noise
    values=(np.int32, MOST_MOVES),  # at the root, by move
    wins_at_once=(np.int32, MOST_MOVES),  # at the root, by move
    table=(np.int64, 2 << TABLE_BITS),  # the transposition table: each key, and then its entry
)


def new_work(style: Style, nodes: int) -> Work:
    """Allocate the memory for searches of about this many nodes.

    They use no more of the table than they can fill, so that a small one stays in the processor's
    cache.
    """
    mask = (1 << min(nodes.bit_length(), TABLE_BITS)) - 1
    return new_record(WORK, table_mask=mask, **style._asdict())


@inlined
def cost_of_move(work: Work, count: int) -> int:
    """Return the depth that a move uses up, in a position with this many moves worth trying."""
    if count == 1:
        return 0
    return as_int(work.forced_cost) if count <= FEW_MOVES else PLY


@jitted
def search(patterns: Patterns, state: State, work: Work, depth: int, alpha: int, beta: int) -> int:
    """Return the value of the state's position for the side to move, searched to this depth."""
    # 1. The game may know the value. At the horizon, it estimates one.
    value = patterns.proven(state)
    if value != UNKNOWN:
        return value
    forced = patterns.is_forced(state)
    if state.level >= LEVELS - 1:
        return patterns.evaluate(state)
    if depth <= 0 and not forced:
        return patterns.quiesce(state, beta)
    if not spend(state, 0):
        return 0

    # 2. Futility: near the horizon, an evaluation far outside a null window is trusted. A null
    # window only asks whether a move is better, and one that is gets searched again in full.
    key = patterns.key(state)
    plies = max(depth + PLY - 1, PLY) // PLY
    at = unsigned(2 * (key & work.table_mask))
    prefetch(work.table, at)
    may_prune = beta == alpha + 1 and not forced and abs(beta) < LARGEST_EVALUATION
    static = 0
    if may_prune:
        static = patterns.evaluate(state)
        margin = work.margin + work.margin_step * (plies - 1)
        if static - margin >= beta and patterns.is_calm(state):
            return (static + beta) >> 1
        if static + margin <= alpha and plies <= 2:
            return patterns.quiesce(state, beta)

    # 3. The transposition table may know the value, and otherwise knows a good move.
    first = _NONE
    if work.table[at] == key ^ state.salt:
        entry = work.table[at + 1]
        value = as_int(entry >> _VALUE_AT)
        first = entry >> _MOVE_AT & MOVE_MASK
        deep_enough = entry >> _DEPTH_AT & _DEPTH_MASK >= depth  # but a proof holds at any depth
        if entry & AT_LEAST and value >= beta and (deep_enough or value > PROVEN):
            return value
        if entry & AT_MOST and value <= alpha and (deep_enough or value < -PROVEN):
            return value

    # 4. ProbCut (Buro, 1995): a shallow search that is far outside the window stands for a deep
    # one. It returns only the window's own bound, which is never a proof.
    if may_prune and work.probcut and plies >= 3:
        shallow = PLY * (plies - 2 - plies // 5 * 2)
        high = beta + work.probcut
        low = alpha - work.probcut
        if static >= beta and search(patterns, state, work, shallow, high - 1, high) >= high:
            return beta
        if static <= alpha and search(patterns, state, work, shallow, low, low + 1) <= low:
            return alpha

    # 5. Order the moves: the table's first, then by the game's priorities and earlier cut-offs.
    # With no move from the table the order is poor, so the search is cut short by a ply. If the
    # position matters, the next iteration comes back with a move.
    if plies >= work.unvisited_depth and not forced and first == _NONE:
        depth -= PLY
    listed = work.listed[unsigned(state.level)]
    count = patterns.list_moves(state, listed)
    complete = state.complete
    _prioritise(patterns, state, work, count, first, plies)
    deeper = depth - (cost_of_move(work, count) if complete else PLY)

    best = -INFINITY
    best_move = _NONE
    width = work.width + work.width_step * (plies - 1)
    for nth in range(count):
        # 6. Late move pruning: past a number of quiet moves, the rest are taken to be no better.
        # Step 8 keeps that from passing for a proof.
        if nth >= width and not complete and (best > -LARGEST_EVALUATION or nth >= 3 * width):
            break
        move = take_best(listed, nth, count)
        floor = max(alpha, best)
        make(patterns, state, move)

        # 7. After the first move, only ask whether one is better: late ones with less depth first.
        # A move that looks better is searched again in full, so a reduction can only overlook one.
        value = floor + 1
        if nth:
            less = work.reduction * _LOG[unsigned(nth)] * _LOG[unsigned(plies)] >> 7
            if complete and patterns.is_forced(state):
                less += work.delaying
            if less >= PLY // 2 and best > -LARGEST_EVALUATION:
                value = -search(patterns, state, work, deeper - less, -floor - 1, -floor)
            if value > floor and beta > floor + 1:
                value = -search(patterns, state, work, deeper, -floor - 1, -floor)
        if value > floor:
            value = -search(patterns, state, work, deeper, -beta, -floor)
        take_back(patterns, state, move)
        if state.nodes_left < 0:
            return 0
        if value > best:
            best = value
            best_move = move
            if best >= beta:
                work.killers[unsigned(state.level)] = move
                work.cut_offs[state.ply & 1, unsigned(move)] += plies * plies
                break

    # 8. A loss is proven only if the moves that were not listed are known to lose as well.
    if best < -PROVEN and not complete:
        best += UNSURE
    bounds = AT_LEAST * (best > alpha) | AT_MOST * (best < beta)
    kept = best_move if best > alpha else first
    work.table[at] = key ^ state.salt
    work.table[at + 1] = best << _VALUE_AT | max(depth, 0) << _DEPTH_AT | kept << _MOVE_AT | bounds
    return best


@inlined
def _prioritise(
    patterns: Patterns, state: State, work: Work, count: int, first: int, plies: int
) -> None:
    """Raise the priorities of this level's listed moves by what the search has learned so far.

    Far from the horizon, it pays to replace them by an evaluation after each move.
    """
    listed = work.listed[unsigned(state.level)]
    killer = work.killers[unsigned(state.level)]
    if count == 1:
        return
    for slot in range(count):  # products stand for branches here, which would be mispredicted
        move = listed[slot] & MOVE_MASK
        priority = listed[slot] >> MOVE_BITS
        if plies >= work.sorting_depth and move != first:
            priority = -_glance(patterns, state, move)
        else:
            earlier = min(work.cut_offs[state.ply & 1, unsigned(move)], _MOST_HISTORY)
            priority += ((earlier + _KILLER * (move == killer)) * work.history) >> 4
        listed[slot] = ((priority + _FIRST * (move == first)) << MOVE_BITS) | move


@jitted
def _glance(patterns: Patterns, state: State, move: int) -> int:
    """Return the value after a move, for the opponent, with no search."""
    make(patterns, state, move)
    value = patterns.proven(state)
    if value == UNKNOWN:
        value = patterns.evaluate(state)
    take_back(patterns, state, move)
    return value

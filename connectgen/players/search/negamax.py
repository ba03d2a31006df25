"""The alpha-beta search behind `alphabeta` and `perfect`, and the plain minimax that checks it.

Both are in negamax form: values are for the side to move. A game won on ply p is worth `work.win -
p`, so a sooner win is worth more, and a value means the same wherever in the tree it is met. It
changes its sign only across a ply that ends a turn.

A *level* counts plies from the root, and a *depth* counts those that are still to be searched. Each
level has its own position, `work.stack[level]`, so no move is ever taken back.
"""

from functools import cache
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import (
    FORCED,
    LOSING,
    NO_MOVE,
    UNKNOWN,
    WINNING,
    Game,
    Position,
    build_game,
    sign_between,
    stone_of,
)
from connectgen.games.kit.scores import MOVE_BITS, MOVE_MASK, least_worth_searching
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, new_record, padded
from connectgen.jit.rng import Stream, mix, shuffle
from connectgen.jit.scalar import as_int, plus, prefetch, times, unsigned

Workspace = Record  # of the type that `_workspace_layout` gives

INFINITY = (1 << 19) - 1
LARGEST_EVALUATION = 400_000

# An entry of the transposition table: the key's upper bits, then which bound the value is, then the
# value.
_VALUE_BITS = 20
_AT_LEAST = 1 << _VALUE_BITS
_AT_MOST = 2 << _VALUE_BITS
_VALUE_MASK = _AT_LEAST - 1  # the value is stored plus INFINITY, so that it is not negative
_KEY_MASK = -(4 << _VALUE_BITS)
_TABLE_BITS = 22
_SCATTER = 0x2545_F491_4F6C_DD1D  # any large odd number, which spreads a small one over a key


@cache
def _workspace_layout(position: np.dtype[Any]) -> np.dtype[Any]:
    """Return the record type of a workspace, for a game with this type of position."""
    levels = position["moves"].shape[0] + 2
    moves = padded(position["board"].shape[0])
    return layout(
        win=np.int64,  # the value of a win at ply 0
        salt=np.int64,  # mixed into every key, so that a new one makes all old entries miss
        table_mask=np.int64,
        nodes_left=np.int64,
        own_gap=np.int64,  # the fewest plies from one of a side's moves to its next
        contact=np.uint8,  # whether to try only the moves next to a stone
        stack=(position, levels),
        listed=(np.int32, (levels, moves)),  # by level: moves, with their priorities
        killers=(np.int32, levels),  # the move that last caused a cut-off at each level
        scores=(np.int16, moves),  # the scorer's, by move
        table=(np.int64, 1 << _TABLE_BITS),  # the transposition table
    )


def new_workspace(
    rules: Rules, win: int, table_bits: int = _TABLE_BITS, contact: bool = False
) -> Workspace:
    """Allocate the memory for one search at a time. The system backs only the part that is used.

    `win` is the value of a win at ply 0. The transposition table has up to 2 ** `table_bits`
    entries. With `contact`, only moves next to a stone are tried.
    """
    kind = _workspace_layout(build_game(rules).start.dtype)
    mask = (1 << min(table_bits, _TABLE_BITS)) - 1
    own_gap = 2 if rules.alternates else 1
    work = new_record(kind, win=win, table_mask=mask, own_gap=own_gap, contact=contact)
    work["scores"][:] = -1
    return work


@jitted
def restart(game: Game, work: Workspace, pos: Position, budget: int) -> None:
    """Make this position the root, with a budget of nodes, and forget earlier searches."""
    work.salt = mix(plus(work.salt, 1))
    work.nodes_left = budget
    for level in range(game.max_plies - pos.ply + 1):
        work.killers[level] = NO_MOVE
    game.copy(work.stack[0], pos)


@jitted
def shuffle_root(game: Game, work: Workspace, stream: Stream) -> int:
    """List the root's moves in random order, and return their number.

    The first of the best moves is then a uniform choice among them.
    """
    count = _list_moves(game, work, work.stack[0], work.listed[0])
    shuffle(stream, work.listed[0], count)
    return count


@inlined
def descend(game: Game, work: Workspace, level: int, move: int) -> Position:
    """Make the next level's position by playing a move in this level's, and return it."""
    child = work.stack[unsigned(level + 1)]
    game.copy(child, work.stack[unsigned(level)])
    game.play(child, move)
    return child


@inlined
def window_below(sign: int, alpha: int, beta: int) -> tuple[int, int]:
    """Return a window as a child sees it. `sign` turns the child's values into its parent's."""
    return (alpha, beta) if sign > 0 else (-beta, -alpha)


@inlined
def _static_value(game: Game, work: Workspace, pos: Position) -> int:
    """Return a finished game's exact value, or else the game's evaluation of the position."""
    if pos.end:
        return as_int(pos.result * stone_of(pos.side) * (work.win - pos.ply))
    return max(-LARGEST_EVALUATION, min(game.evaluate(pos), LARGEST_EVALUATION))


@inlined
def _list_moves(game: Game, work: Workspace, pos: Position, listed: Array) -> int:
    """List the legal moves, and return their number. `contact` keeps those by a stone, if any."""
    count = game.legal_moves(pos, listed)
    kept = 0
    if work.contact:
        for slot in range(count):
            if game.in_contact(pos, listed[slot]):
                listed[kept] = listed[slot]
                kept += 1
    return kept or count


@jitted
def minimax(game: Game, work: Workspace, level: int, depth: int, stop: Array) -> int:
    """Return the value of `work.stack[level]`, by trying every line to `depth` more plies."""
    pos = work.stack[level]
    listed = work.listed[level]
    if pos.end or depth == 0 or stop[0]:
        return _static_value(game, work, pos)
    best = -INFINITY
    for slot in range(_list_moves(game, work, pos, listed)):
        child = descend(game, work, level, listed[slot])
        sign = sign_between(pos.side, child.side)
        best = max(best, sign * minimax(game, work, level + 1, depth - 1, stop))
    return best


@jitted
def search(
    game: Game, work: Workspace, level: int, depth: int, alpha: int, beta: int, stop: Array
) -> int:
    """Return the value of `work.stack[level]`, searched to `depth` more plies.

    The search is fail-soft: a result at most alpha is an upper bound, one at least beta a lower
    bound, and any other is exact. None means anything once `work.nodes_left` is negative.
    """
    # 1. The horizon. A ply before it, the game may know the value without trying each move.
    pos = work.stack[unsigned(level)]
    listed = work.listed[unsigned(level)]
    if pos.end or depth == 0:
        return _static_value(game, work, pos)
    ahead = game.look_ahead(pos) if depth == 1 else UNKNOWN
    if ahead != UNKNOWN:
        return ahead
    work.nodes_left = -1 if stop[0] else work.nodes_left - 1
    if work.nodes_left < 0:
        return 0

    # 2. Narrow the window, by mate-distance pruning and then by the transposition table.
    # Next to the leaves, scoring the moves would cost as much as trying them. A look in the table
    # costs as much as a node, so it pays only on every other ply.
    has_scores = depth > 1
    uses_table = has_scores and game.traits.transposes and pos.ply & 1 == 0
    least = 0  # a move that scores less is known to be no better than another
    key = 0
    if uses_table:
        key = game.key(pos) ^ work.salt ^ times(2 * pos.ply + pos.side, _SCATTER)
        prefetch(work.table, key & work.table_mask)
    if has_scores:
        least = least_worth_searching(game.score_moves(pos, work.scores))
        low, high = _tactical_bounds(game, work, pos, least)
        if uses_table and low < high:
            low, high = _probe_table(work, key, low, high)
        if low >= beta or low == high:
            return low
        if high <= alpha:
            return high
        alpha = max(alpha, low)
        beta = min(beta, high)

    # 3. Order the moves by their scores, with the killer move first unless we search to the end.
    # The loop has no branches: each move is written, and is kept only if `count` rises.
    count = 0
    for slot in range(_list_moves(game, work, pos, listed)):
        move = listed[slot]
        score = work.scores[unsigned(move)] if has_scores else 0
        is_killer = move == work.killers[unsigned(level)] and depth < game.max_plies
        listed[unsigned(count)] = ((score + is_killer * FORCED) << MOVE_BITS) | move
        count += score >= least

    # 4. Search them until one causes a beta cut-off.
    best = -INFINITY
    for slot in range(count):
        sorts = has_scores or slot == 0  # without scores, only the killer is worth finding
        move = take_best(listed, slot, count if sorts else slot)
        child = descend(game, work, level, move)
        sign = sign_between(pos.side, child.side)
        if depth == 1:
            value = sign * _static_value(game, work, child)
        else:
            low, high = window_below(sign, max(alpha, best), beta)
            value = sign * search(game, work, level + 1, depth - 1, low, high, stop)
        best = max(best, value)
        if best >= beta:
            work.killers[unsigned(level)] = move
            break

    # 5. Store the value, with a bit for each bound that it is.
    if uses_table:
        bounds = _AT_LEAST * (best > alpha) | _AT_MOST * (best < beta)
        work.table[unsigned(key & work.table_mask)] = (key & _KEY_MASK) | bounds | (best + INFINITY)
    return best


@inlined
def _tactical_bounds(game: Game, work: Workspace, pos: Position, least: int) -> tuple[int, int]:
    """Return the least and the most that a position can be worth, by its wins and losses in one.

    `least` comes from `least_worth_searching`. WINNING is a win on this ply, and LOSING a loss on
    the next. Otherwise no win comes before the mover's next move. Unless `least` is FORCED, no loss
    comes before the ply after that.
    """
    if not game.traits.tactical:
        return -INFINITY, INFINITY
    win_now = work.win - pos.ply
    if least == WINNING:
        return win_now - 1, win_now - 1
    if least == LOSING:
        return 2 - win_now, 2 - win_now
    soonest_win = 1 + work.own_gap
    soonest_loss = 2 if least == FORCED else soonest_win + 1
    return min(soonest_loss - win_now, 0), max(win_now - soonest_win, 0)


@inlined
def _probe_table(work: Workspace, key: int, low: int, high: int) -> tuple[int, int]:
    """Return the bounds, narrowed by the position's entry in the table if it has one.

    An entry needs no depth, since its key holds the ply, which within one search says the depth.
    """
    entry = work.table[unsigned(key & work.table_mask)]
    if (entry ^ key) & _KEY_MASK:
        return low, high
    value = (entry & _VALUE_MASK) - INFINITY
    return (
        max(low, value) if entry & _AT_LEAST else low,
        min(high, value) if entry & _AT_MOST else high,
    )


@inlined
def take_best(listed: Array, first: int, count: int) -> int:
    """Take the move with the highest priority out of `listed[first:count]`, and return it.

    The others are left from `first + 1` on. This is one step of a selection sort, since most nodes
    are cut off before the rest would be needed.
    """
    best = listed[unsigned(first)]
    for slot in range(first + 1, count):
        other = listed[unsigned(slot)]
        listed[unsigned(slot)] = min(other, best)
        best = max(other, best)
    return as_int(best & MOVE_MASK)

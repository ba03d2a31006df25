"""The alpha-beta search behind `alphabeta` and `perfect`, and the plain minimax that checks it.

Values are for the side to move. A game won on ply p is worth `work.win - p`, so a sooner win is
worth more, and a value means the same wherever in the tree it is met.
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
    stone_of,
)
from connectgen.games.kit.scores import MOVE_BITS, MOVE_MASK, least_worth_searching
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, new_record, padded
from connectgen.jit.rng import Stream, mix, shuffle
from connectgen.jit.scalar import as_int, plus, prefetch, unsigned

Workspace = Record

INFINITY = (1 << 19) - 1
LARGEST_EVALUATION = 400_000

# An entry of the transposition table: the key's upper bits, then which bound the value is, then the
# value.
_VALUE_BITS = 20
_AT_LEAST = 1 << _VALUE_BITS
_AT_MOST = 2 << _VALUE_BITS
_CHECK = -(4 << _VALUE_BITS)
_TABLE_BITS = 22


@cache
def _workspace_layout(position: np.dtype[Any]) -> np.dtype[Any]:
    levels = position["moves"].shape[0] + 2
    moves = padded(position["board"].shape[0])
    return layout(
        win=np.int64,
        salt=np.int64,  # mixed into every key, so that a new one makes all old entries miss
        table_mask=np.int64,
        nodes_left=np.int64,
        contact=np.uint8,
        stack=(position, levels),
        listed=(np.int32, (levels, moves)),
        killers=(np.int32, levels),  # the move that last caused a cut-off at each level
        scores=(np.int16, moves),
        table=(np.int64, 1 << _TABLE_BITS),
    )


def new_workspace(
    game: Game, win: int, table_bits: int = _TABLE_BITS, contact: bool = False
) -> Workspace:
    """Memory for one search at a time. The system backs only the part that gets used."""
    kind = _workspace_layout(game.start.dtype)
    mask = (1 << min(table_bits, _TABLE_BITS)) - 1
    work = new_record(kind, win=win, table_mask=mask, contact=contact)
    work["scores"][:] = -1
    return work


@jitted
def restart(game: Game, work: Workspace, pos: Position, budget: int) -> None:
    """Forget earlier searches, and make this position the root."""
    work.salt = mix(plus(work.salt, 1))
    work.nodes_left = budget
    for level in range(game.max_plies - pos.ply + 1):
        work.killers[level] = NO_MOVE
    game.copy(work.stack[0], pos)


@jitted
def shuffle_root(game: Game, work: Workspace, stream: Stream) -> int:
    """List its moves in random order, so that the first of the best is a uniform choice."""
    count = _list_moves(game, work, work.stack[0], work.listed[0])
    shuffle(stream, work.listed[0], count)
    return count


@inlined
def descend(game: Game, work: Workspace, level: int, move: int) -> Position:
    child = work.stack[unsigned(level + 1)]
    game.copy(child, work.stack[unsigned(level)])
    game.play(child, move)
    return child


@inlined
def _static_value(game: Game, work: Workspace, pos: Position) -> int:
    if pos.end:
        return as_int(pos.result * stone_of(pos.ply & 1) * (work.win - pos.ply))
    return max(-LARGEST_EVALUATION, min(game.evaluate(pos), LARGEST_EVALUATION))


@inlined
def _list_moves(game: Game, work: Workspace, pos: Position, listed: Array) -> int:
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
    pos = work.stack[level]
    listed = work.listed[level]
    if pos.end or depth == 0 or stop[0]:
        return _static_value(game, work, pos)
    best = -INFINITY
    for slot in range(_list_moves(game, work, pos, listed)):
        descend(game, work, level, listed[slot])
        best = max(best, -minimax(game, work, level + 1, depth - 1, stop))
    return best


@jitted
def search(
    game: Game, work: Workspace, level: int, depth: int, alpha: int, beta: int, stop: Array
) -> int:
    """The value of `work.stack[level]`, searched to `depth` more plies.

    A result at most alpha is an upper bound, one at least beta a lower bound, and any other is
    exact. None means anything once `work.nodes_left` is negative.
    """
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

    # Next to the leaves, scoring the moves would cost as much as trying them.
    informed = depth > 1
    least = 0
    key = 0
    # A look in the table costs as much as a node, so it pays only on every other ply.
    tabled = informed and game.traits.transposes and pos.ply & 1 == 0
    if tabled:
        key = game.key(pos) ^ work.salt
        prefetch(work.table, key & work.table_mask)
    if informed:
        least = least_worth_searching(game.score_moves(pos, work.scores))
        low, high = _bounds(game, work, pos, least)
        if tabled and low < high:
            low, high = _recall(work, key, low, high)
        if low >= beta or low == high:
            return low
        if high <= alpha:
            return high
        alpha = max(alpha, low)
        beta = min(beta, high)

    count = 0
    for slot in range(_list_moves(game, work, pos, listed)):
        move = listed[slot]
        score = work.scores[unsigned(move)] if informed else 0
        killer = move == work.killers[unsigned(level)] and depth < game.max_plies
        listed[unsigned(count)] = (score + killer * FORCED) << MOVE_BITS | move
        count += score >= least

    best = -INFINITY
    for slot in range(count):
        choosy = informed or slot == 0  # without scores, only the killer is worth finding
        move = take_best(listed, slot, count if choosy else slot)
        child = descend(game, work, level, move)
        if depth == 1:
            value = -_static_value(game, work, child)
        else:
            value = -search(game, work, level + 1, depth - 1, -beta, -max(alpha, best), stop)
        best = max(best, value)
        if best >= beta:
            work.killers[unsigned(level)] = move
            break
    if tabled:
        bounds = _AT_LEAST * (best > alpha) | _AT_MOST * (best < beta)
        work.table[unsigned(key & work.table_mask)] = key & _CHECK | bounds | best + INFINITY
    return best


@inlined
def _bounds(game: Game, work: Workspace, pos: Position, least: int) -> tuple[int, int]:
    """The bounds on a position's value that follow from its wins and losses in one move."""
    if not game.traits.tactical:
        return -INFINITY, INFINITY
    now = work.win - pos.ply
    if least == WINNING:
        return now - 1, now - 1
    if least == LOSING:
        return 2 - now, 2 - now
    soonest_loss = 2 if least == FORCED else 4
    return min(soonest_loss - now, 0), max(now - 3, 0)


@inlined
def _recall(work: Workspace, key: int, low: int, high: int) -> tuple[int, int]:
    """Narrow the bounds from the table. Within one search a position always has one depth."""
    entry = work.table[unsigned(key & work.table_mask)]
    if (entry ^ key) & _CHECK:
        return low, high
    value = (entry & _AT_LEAST - 1) - INFINITY
    return (
        max(low, value) if entry & _AT_LEAST else low,
        min(high, value) if entry & _AT_MOST else high,
    )


@inlined
def take_best(listed: Array, first: int, count: int) -> int:
    """One step of a selection sort: most nodes are cut off before the rest would be needed."""
    best = listed[unsigned(first)]
    for slot in range(first + 1, count):
        other = listed[unsigned(slot)]
        listed[unsigned(slot)], best = min(other, best), max(other, best)
    return as_int(best & MOVE_MASK)

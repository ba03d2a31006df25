"""The root of the search: iterative deepening until the nodes are spent, or the game is solved."""

from typing import NamedTuple

import numpy as np

from connectgen.games.interface import NO_MOVE, UNKNOWN, Game, Position
from connectgen.games.kit.scores import MOVE_MASK
from connectgen.games.patterns import (
    LARGEST_EVALUATION,
    LEVELS,
    NEVER,
    PROVEN,
    UNSURE,
    WIN,
    Patterns,
    State,
    make,
    take_back,
)
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream, below, mix, shuffle
from connectgen.jit.scalar import as_int, peek, plus
from connectgen.players.master.search import INFINITY, PLY, Work, search
from connectgen.players.search.negamax import take_best

SOLVING = -1  # in place of a depth
MOST_BUDGETS = 8  # valuing every move takes the nodes once for each, but at most so many times
SETTLED = 4  # iterations in a row with the same move, and a value that has not dropped
LATE_MOVE = 4  # from this place in the root's order, a move is first searched less deeply
# Gumbel noise times 256, which makes the best of the noisy values a draw from their softmax.
GUMBEL = np.round(-256 * np.log(-np.log((np.arange(256) + 0.5) / 256))).astype(np.int64)


class Choice(NamedTuple):
    move: int
    value: int
    solved: bool  # the solver has shown who wins


@inlined
def start(patterns: Patterns, state: State, pos: Position, nodes: int) -> None:
    """Make this position the root, and forget all earlier searches."""
    state.level = 0
    state.ply = pos.ply
    state.nodes_left = nodes
    state.salt = mix(plus(state.salt, 1))
    patterns.begin(state, pos)


@jitted
def choose(
    game: Game, patterns: Patterns, state: State, work: Work, pos: Position, stream: Stream,
    nodes: int, noise: int, every: bool,
) -> Choice:  # fmt: skip
    """With `every`, all legal moves get values of their own, in `work.values`."""
    start(patterns, state, pos, NEVER)
    count = _list_root(game, patterns, state, work, pos, stream, noise, every)
    complete = state.complete or every
    cost = patterns.solving_cost(state)
    nodes *= min(count, MOST_BUDGETS) if every else 1
    value = _iterate(game, patterns, state, work, pos, count, 0, every, -INFINITY, INFINITY)
    # A single move is searched only for its value. Before solving, the search only orders the
    # moves.
    share = nodes // 16 if count == 1 else min(nodes // 4, cost // 4) if cost <= nodes else nodes
    value = _deepen(game, patterns, state, work, pos, count, every, share, value)
    solved = False
    if cost <= nodes and not peek(state.stop_at):
        # First only who wins, with twice the nodes: the cost is a guess, and a cut wastes it all.
        state.nodes_left = 2 * nodes
        sign = _iterate(game, patterns, state, work, pos, count, SOLVING, every, -1, 1)
        if sign != UNKNOWN and (sign > 0 or state.nodes_left >= 0):
            solved = True  # since one move proves a win, and only all of them a draw or a loss
            value = max(value, sign) if sign > 0 else min(value, sign) if sign else 0
            # Then by how much, if the nodes allow.
            low, high = (0, INFINITY) if sign > 0 else (-INFINITY, 0)
            if sign and not every and 3 * cost <= nodes:
                found = _iterate(game, patterns, state, work, pos, count, SOLVING, False, low, high)
                value = value if found == UNKNOWN else found
    if value < -PROVEN and not complete:
        value += UNSURE
    return Choice(as_int(work.listed[LEVELS, 0]), value, solved)


@inlined
def _deepen(
    game: Game, patterns: Patterns, state: State, work: Work, pos: Position, count: int,
    every: bool, nodes: int, value: int,
) -> int:  # fmt: skip
    """A ply deeper at a time, from a first `value`.

    With a `window`, each iteration first looks only near the last value (an aspiration search).
    A `flexible` search stops early once the move has settled, and otherwise finishes the iteration
    that it has begun, with up to twice the nodes.
    """
    is_flexible = work.flexible > 0 and not every
    steady = 0
    most = nodes * (1 + is_flexible)
    state.nodes_left = most - (NEVER - state.nodes_left)
    for plies in range(1, LEVELS):
        enough = nodes * 2 // 5 if is_flexible and steady >= SETTLED else nodes
        if most - state.nodes_left > enough or (abs(value) > PROVEN and not every):
            break
        is_narrow = work.window > 0 and not every and plies > 3 and abs(value) < LARGEST_EVALUATION
        low = -INFINITY
        high = INFINITY
        if is_narrow:
            low = value - work.window
            high = value + work.window
        before = work.listed[LEVELS, 0]
        depth = PLY * plies
        found = _iterate(game, patterns, state, work, pos, count, depth, every, low, high)
        if is_narrow and not low < found < high and state.nodes_left >= 0:
            low = -INFINITY
            high = INFINITY
            found = _iterate(game, patterns, state, work, pos, count, depth, every, low, high)
        steady = (steady + 1) * (before == work.listed[LEVELS, 0] and found > value - work.window)
        value = value if found == UNKNOWN else found
    return value


@jitted
def _list_root(
    game: Game, patterns: Patterns, state: State, work: Work, pos: Position, stream: Stream,
    noise: int, every: bool,
) -> int:  # fmt: skip
    """The moves go to the last level's list, the likeliest first and equal ones at random."""
    root = work.listed[LEVELS]
    listed = work.listed[0]
    for move in range(game.cells + 1):
        work.cut_offs[0, move] = work.cut_offs[1, move] = 0
    for level in range(LEVELS):
        work.killers[level] = NO_MOVE
    count = game.legal_moves(pos, root) if every else patterns.list_moves(state, root)
    shuffle(stream, root, count)
    for slot in range(count):
        listed[slot] = root[slot] & ~MOVE_MASK | slot
        work.bonus[root[slot] & MOVE_MASK] = noise * GUMBEL[below(stream, 256)] >> 8 if noise else 0
    for slot in range(count):
        listed[slot] = root[take_best(listed, slot, count)] & MOVE_MASK
    count = count if state.complete or every else min(count, 6 * work.width)
    for slot in range(count):
        root[slot] = listed[slot]
    return count


@jitted
def _iterate(
    game: Game, patterns: Patterns, state: State, work: Work, pos: Position, count: int, depth: int,
    every: bool, alpha: int, beta: int,
) -> int:  # fmt: skip
    """Search each move to this depth, and bring the best to the front.

    Returns its value, or UNKNOWN if the nodes ran out too soon to say anything new.
    """
    root = work.listed[LEVELS]
    found = work.listed[0]
    best = UNKNOWN
    noisy_best = alpha
    for nth in range(count):
        move = as_int(root[nth])
        bonus = work.bonus[move] if depth != SOLVING and abs(noisy_best) < LARGEST_EVALUATION else 0
        floor = alpha if every or not nth else noisy_best - bonus
        if (
            pos.ply == state.ply
            and game.traits.tactical
            and move < game.cells
            and game.completes_line(pos, move, pos.ply & 1)
        ):
            value = as_int(WIN - state.ply - 1)
        else:
            make(patterns, state, move)
            value = _value_after(patterns, state, work, depth, floor, beta, 0 if every else nth)
            take_back(patterns, state, move)
        if state.nodes_left < 0:
            # The moves that were not reached may be better, so a loss is not proven.
            return UNKNOWN if every else best + UNSURE * (UNKNOWN < best < -PROVEN)
        found[move] = value
        if not nth or value > (best if every else floor):
            plain = depth == SOLVING or abs(value) > LARGEST_EVALUATION
            best = value
            noisy_best = max(alpha, value if plain else value + work.bonus[move])
            for slot in range(nth, 0, -1):
                root[slot] = root[slot - 1]
            root[0] = move
            if best >= beta and not every:
                break
    for nth in range(count if every else 0):
        work.values[root[nth]] = found[root[nth]]
    return best


@inlined
def _value_after(
    patterns: Patterns, state: State, work: Work, depth: int, floor: int, beta: int, nth: int
) -> int:
    if depth == SOLVING:
        return -patterns.solve(state, -beta, -floor)
    value = floor + 1
    if nth >= LATE_MOVE and depth >= 2 * PLY and floor > -LARGEST_EVALUATION:
        value = -search(
            patterns, state, work, depth - work.reduction * PLY // 8, -floor - 1, -floor
        )
    if nth and value > floor:
        value = -search(patterns, state, work, depth, -floor - 1, -floor)
    return -search(patterns, state, work, depth, -beta, -floor) if value > floor else value

"""The root of `master`'s search: iterative deepening until the nodes are spent, then any solving.

An *iteration* searches each of the root's moves to one depth, and brings the best to the front of
their list, `work.listed[ROOT_LIST]`. Values are for the side to move, on the scale of
`games/patterns.py`.

For variety, each move may get a random *bonus*. It counts when moves are compared, but is never
part of a value, and never outweighs the end of a game.
"""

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

ROOT_LIST = LEVELS  # the one row of `work.listed` that no level of the search overwrites
SOLVING = -1  # in place of a depth: to the end of the game
MOST_BUDGETS = 8  # valuing every move takes the nodes once for each, but at most so many times
SETTLED = 4  # iterations in a row with the same move, and a value that has not dropped
LATE_MOVE = 4  # from this place in the root's order, a move is first searched less deeply
ROOT_WIDTHS = 6  # the root tries this many times the quiet moves that a node at depth 1 does
# 256 quantiles of Gumbel noise, times 256. The best noisy value is a draw from the values' softmax.
GUMBEL = np.round(-256 * np.log(-np.log((np.arange(256) + 0.5) / 256))).astype(np.int64)


class Choice(NamedTuple):
    """The move that a search chose, and its value."""

    move: int
    value: int
    solved: bool  # the solver has shown who wins


@inlined
def start(patterns: Patterns, state: State, pos: Position, nodes: int) -> None:
    """Make this position the root, with a budget of nodes, and forget all earlier searches."""
    state.level = 0
    state.ply = pos.ply
    state.nodes_left = nodes
    state.salt = mix(plus(state.salt, 1))
    patterns.begin(state, pos)


@jitted
def choose(
    game: Game,
    patterns: Patterns,
    state: State,
    work: Work,
    pos: Position,
    stream: Stream,
    nodes: int,
    noise: int,
    every_move: bool,
) -> Choice:
    """Search a position with about this many nodes, and with bonuses of the size of `noise`.

    With `every_move`, all legal moves get values of their own, in `work.values`.
    """
    # 1. List the moves, and search each to depth 0 whatever it costs, so that there is an answer.
    start(patterns, state, pos, NEVER)
    work.every_move = every_move
    _list_root(game, patterns, state, work, pos, stream, noise)
    is_complete = state.complete or every_move
    solving_cost = patterns.solving_cost(state)
    if every_move:
        nodes *= min(work.root_count, MOST_BUDGETS)
    value = _iterate(patterns, state, work, 0, -INFINITY, INFINITY)

    # 2. Iterative deepening.
    is_solvable = solving_cost <= nodes
    share = nodes
    if work.root_count == 1:  # the move is searched only for its value
        share = nodes // 16
    elif is_solvable:  # the search only orders the moves for the solver
        share = solving_cost // 4
    value = _deepen(patterns, state, work, share, value)

    # 3. Solve for who wins, with twice the nodes: the cost is a guess, and a cut wastes it all.
    solved = False
    if is_solvable and not peek(state.stop_at):
        state.nodes_left = 2 * nodes
        bound = _iterate(patterns, state, work, SOLVING, -1, 1)
        # One move proves a win, but only all of them prove a draw or a loss.
        solved = bound != UNKNOWN and (bound > 0 or state.nodes_left >= 0)
        if solved and bound == 0:
            value = 0
        elif solved:
            value = max(value, bound) if bound > 0 else min(value, bound)
            # 4. Solve for the size of the win or the loss, if the nodes allow.
            if not every_move and 3 * solving_cost <= nodes:
                low, high = (0, INFINITY) if bound > 0 else (-INFINITY, 0)
                exact = _iterate(patterns, state, work, SOLVING, low, high)
                if exact != UNKNOWN:
                    value = exact

    # 5. A loss is proven only if the moves that were not listed are known to lose as well.
    if value < -PROVEN and not is_complete:
        value += UNSURE
    return Choice(as_int(work.listed[ROOT_LIST, 0]), value, solved)


@jitted
def _list_root(
    game: Game,
    patterns: Patterns,
    state: State,
    work: Work,
    pos: Position,
    stream: Stream,
    noise: int,
) -> None:
    """List the root's moves, the likeliest first and equal ones at random, and draw their bonuses.

    The history and the killer moves of the last search are cleared too.
    """
    for move in range(game.cells + 1):
        work.cut_offs[0, move] = work.cut_offs[1, move] = 0
    for level in range(LEVELS):
        work.killers[level] = NO_MOVE

    root = work.listed[ROOT_LIST]
    count = game.legal_moves(pos, root) if work.every_move else patterns.list_moves(state, root)
    shuffle(stream, root, count)
    # Sort by priority and then by shuffled slot, which takes the place of the move for now.
    order = work.listed[0]
    for slot in range(count):
        order[slot] = (root[slot] & ~MOVE_MASK) | slot
        bonus = (noise * GUMBEL[below(stream, 256)]) >> 8 if noise else 0
        work.bonus[root[slot] & MOVE_MASK] = bonus
    for slot in range(count):
        order[slot] = root[take_best(order, slot, count)] & MOVE_MASK

    if not (state.complete or work.every_move):
        count = min(count, ROOT_WIDTHS * work.width)
    for slot in range(count):
        move = as_int(order[slot])
        root[slot] = move
        work.wins_at_once[move] = (
            game.traits.tactical
            and move < game.cells
            and game.completes_line(pos, move, pos.ply & 1)
        )
    work.root_count = count


@inlined
def _deepen(patterns: Patterns, state: State, work: Work, nodes: int, value: int) -> int:
    """Search a ply deeper at a time, from a first `value`, and return the last value found.

    A `flexible` search stops early once the move has settled. Otherwise it finishes the iteration
    that it has begun, with up to twice the nodes.
    """
    wants_best_only = not work.every_move
    is_flexible = work.flexible > 0 and wants_best_only
    limit = 2 * nodes if is_flexible else nodes
    state.nodes_left = limit - (NEVER - state.nodes_left)  # less what depth 0 has taken
    steady = 0  # iterations, on the way to SETTLED
    for plies in range(1, LEVELS):
        enough = nodes * 2 // 5 if is_flexible and steady >= SETTLED else nodes
        if limit - state.nodes_left > enough or (abs(value) > PROVEN and wants_best_only):
            break
        best_before = work.listed[ROOT_LIST, 0]
        depth = PLY * plies

        # Aspiration: look only near the last value, and search again if the new one is not there.
        aspires = (
            work.window > 0 and wants_best_only and plies > 3 and abs(value) < LARGEST_EVALUATION
        )
        low = value - work.window if aspires else -INFINITY
        high = value + work.window if aspires else INFINITY
        found = _iterate(patterns, state, work, depth, low, high)
        if aspires and not low < found < high and state.nodes_left >= 0:
            found = _iterate(patterns, state, work, depth, -INFINITY, INFINITY)

        is_steady = best_before == work.listed[ROOT_LIST, 0] and found > value - work.window
        steady = steady + 1 if is_steady else 0
        if found != UNKNOWN:
            value = found
    return value


@jitted
def _iterate(
    patterns: Patterns, state: State, work: Work, depth: int, alpha: int, beta: int
) -> int:
    """Search each of the root's moves to this depth, and bring the best to the front.

    Returns its value, or UNKNOWN if the nodes ran out too soon to say anything new.
    """
    every_move = work.every_move > 0
    root = work.listed[ROOT_LIST]
    values = work.listed[0]  # by move; the search below the root starts at level 1
    best = UNKNOWN
    best_with_bonus = alpha
    for nth in range(work.root_count):
        move = as_int(root[nth])
        # The floor is the value that this move must beat. Only the best one's value need be exact.
        floor = alpha
        if nth and not every_move:
            floor = best_with_bonus
            if depth != SOLVING and abs(floor) < LARGEST_EVALUATION:
                floor -= work.bonus[move]

        if work.wins_at_once[move]:
            value = as_int(WIN - state.ply - 1)
        else:
            make(patterns, state, move)
            value = _search_move(
                patterns, state, work, depth, floor, beta, 0 if every_move else nth
            )
            take_back(patterns, state, move)
        if state.nodes_left < 0:
            if every_move:
                return UNKNOWN
            # The moves that were not reached may be better, so a loss is not proven.
            return best + UNSURE if UNKNOWN < best < -PROVEN else best

        values[move] = value
        if not nth or value > (best if every_move else floor):
            best = value
            if depth != SOLVING and abs(value) <= LARGEST_EVALUATION:
                value += work.bonus[move]
            best_with_bonus = max(alpha, value)
            for slot in range(nth, 0, -1):
                root[slot] = root[slot - 1]
            root[0] = move
            if best >= beta and not every_move:
                break

    if every_move:  # only now, so that all the values come from one whole iteration
        for nth in range(work.root_count):
            work.values[root[nth]] = values[root[nth]]
    return best


@inlined
def _search_move(
    patterns: Patterns, state: State, work: Work, depth: int, floor: int, beta: int, nth: int
) -> int:
    """Return the value of the root's `nth` move, once made, by principal variation search.

    A later move is first only asked whether it beats the floor, and a late one with less depth.
    """
    if depth == SOLVING:
        return -patterns.solve(state, -beta, -floor)
    value = floor + 1
    if nth >= LATE_MOVE and depth >= 2 * PLY and floor > -LARGEST_EVALUATION:
        reduced = depth - work.reduction * PLY // 8  # `reduction` is in eighths of a ply here
        value = -search(patterns, state, work, reduced, -floor - 1, -floor)
    if nth and value > floor:
        value = -search(patterns, state, work, depth, -floor - 1, -floor)
    if value > floor:
        value = -search(patterns, state, work, depth, -beta, -floor)
    return value

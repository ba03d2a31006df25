# mypy: disable-error-code="arg-type, assignment, no-any-return, operator, return-value"
"""Gumbel AlphaZero's search (Danihelka, Guez, Schrittwieser and Silver, 2022), in many trees.

A simulation has four steps:

1. Selection: walk down from the root to a new position, the *leaf*, as `gumbel_selection.py` says.
2. Expansion: give the leaf a node, with an edge for each of its moves.
3. Evaluation: ask the network for the leaf's logits and value.
4. Backup: add that value to the means on the way back to the root.

A network is quick only on a batch. So `advance` takes every tree through steps 1 and 2, its caller
does step 3 for all of them at once, and the next call begins with step 4. A tree whose search ends
takes a waiting position. `forest.py` describes the trees, and says what lanes and rows are.
"""

import math
from typing import NamedTuple

from numpy import float32, float64

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position, mark_listed, sign_between, stone_of
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.methods import Pins, pinned
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, uniform
from connectgen.jit.scalar import as_int, prefetch, unaliased, unsigned
from connectgen.jit.simd.blocks import BLOCK
from connectgen.players.interface import Verdicts
from connectgen.players.search.forest import IDLE, NONE, Forest
from connectgen.players.search.gumbel_selection import (
    LOWEST,
    ONE,
    best_at_root,
    select_at_root,
    select_below_root,
    set_improved_policy,
    set_sigma,
)

LARGEST_VALUE = float32(1.001)  # that a network may give, which allows for its rounding
_LEAST_LOGIT = float32(-1e9)  # stands for minus infinity, with which a network may mask a move
_FETCH_AHEAD = 2  # trees

# The indices of `Work.counts`.
TAKEN = 0  # the waiting lanes that have been given a tree
FINISHED = 1  # the searches that have ended
ROWS = 2  # the leaves in the network's next batch


class Work(NamedTuple):
    """The positions that wait for a tree, and what the finished searches found."""

    waiting: Array  # lanes
    counts: Array
    finished: Array  # lanes, in the order in which their searches ended
    verdicts: Verdicts  # in that order too, with the visits as `scores`


@kernel
def advance(
    game: Game,
    pins: Pins,
    records: Array,
    streams: Array,
    forest: Forest,
    work: Work,
    logits: Array,
    values: Array,
    planes: Planes,
) -> bool:
    """Back up the answers to the last batch, if any, and draw the next batch's leaves in `planes`.

    Each tree does both at once, while it is in the processor's cache. Returns False, and does
    nothing, if an answer is NaN or out of range.
    """
    unaliased()
    if not _are_in_range(logits, values):
        return False
    game = pinned(game, pins)
    pos = forest.positions[0]
    trees = forest.trees
    counts = work.counts
    for slot in range(len(trees)):
        tree = trees[slot]
        _prefetch_tree(game, records, forest, min(slot + _FETCH_AHEAD, len(trees) - 1))
        if len(values) and tree.row != NONE:
            own_logits = logits[tree.row * (game.cells + 1) :]
            _take_answer(forest, slot, own_logits, values[unsigned(tree.row)])

        # Simulate until a leaf needs the network. One at which the game is over does not.
        while tree.row == NONE:
            if tree.lane == IDLE:
                if counts[TAKEN] == len(work.waiting):
                    break
                tree.lane = work.waiting[counts[TAKEN]]
                tree.sims = tree.nodes = tree.edges = 0
                counts[TAKEN] += 1
                if game.cells > BLOCK:  # score a large board once, and not again in every copy
                    game.catch_up(records[tree.lane])
            elif tree.sims == forest.sims:
                _finish_search(game, records[unsigned(tree.lane)], forest, slot, work)
                continue
            lane = unsigned(tree.lane)
            game.copy(pos, records[lane])
            legal_count = _select_and_expand(game, pos, forest, slot, streams[lane])
            if legal_count:
                tree.row = counts[ROWS]
                counts[ROWS] += 1
                mark_listed(game, forest.listed, legal_count, planes.legal)
                fill_planes(game, pos, planes, tree.row)
    return True


@inlined
def _prefetch_tree(game: Game, records: Array, forest: Forest, slot: int) -> None:
    """Prefetch a tree's position, root and newest nodes: together the trees outgrow the cache."""
    tree = forest.trees[unsigned(slot)]
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    for nth in range(0, 16, 2):  # about two records fit in a cache line
        prefetch(nodes, nth)
        prefetch(edges, nth)
        prefetch(edges, tree.edges - 7 + nth)  # the last leaf's, and the room for the next one's
    prefetch(nodes, tree.leaf)
    game.fetch(records[unsigned(max(tree.lane, 0))])


@jitted
def _are_in_range(logits: Array, values: Array) -> bool:
    """Return whether the network's answers can be used. A NaN fails either comparison."""
    in_range = True
    for at in range(len(logits)):  # with no early exit, so that the loops are vectorised
        in_range &= logits[at] < -LOWEST
    for at in range(len(values)):
        in_range &= abs(values[at]) <= LARGEST_VALUE
    return in_range


@inlined
def _select_and_expand(game: Game, pos: Position, forest: Forest, slot: int, stream: Stream) -> int:
    """Play `pos` on from the root to a leaf, and add that to the tree. The first leaf is the root.

    Returns the number of the leaf's legal moves, which are in `forest.listed`. If the game is over
    there, its result is backed up at once, and 0 is returned.
    """
    tree = forest.trees[slot]
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    style = forest.style

    # 1. Selection. It ends with the leaf's `parent`, and the edge `at` that leads from there.
    parent = at = NONE
    node = 0 if tree.nodes else NONE
    while node != NONE:
        parent = node
        at = select_below_root(forest, slot, node) if node else select_at_root(forest, slot)
        game.play(pos, edges[unsigned(at)].move)
        node = as_int(edges[unsigned(at)].child)
    is_root = parent == NONE
    if not is_root:
        tree.sims += 1
    if pos.end:
        value = float64(pos.result)
        if style.lead_weight:
            lead = pos.margin / (abs(pos.margin) + math.sqrt(game.cells))  # from -1 to 1
            value += style.lead_weight * (lead - value)
        _back_up(forest, slot, parent, at, pos.side, float32(value * stone_of(pos.side)))
        return 0

    # 2. Expansion. Each move is written to the next edge, which is kept only if `count` rises.
    legal_count = game.legal_moves(pos, forest.listed)
    count = 0
    for nth in range(legal_count):
        edge = edges[unsigned(tree.edges + count)]
        move = forest.listed[nth]
        edge.move = move
        edge.visits = 0
        edge.child = NONE
        is_early_pass = move == game.cells and pos.ply < style.first_pass
        count += not style.selective or (game.is_sensible(pos, move) and not is_early_pass)
    count = max(count, 1)  # the last that was listed stays, if no move is sensible
    if is_root and style.selective:
        count = _keep_wins(game, pos, edges[tree.edges : tree.edges + count])
    leaf = nodes[tree.nodes]
    leaf.first = tree.edges
    leaf.count = count
    leaf.parent = parent
    leaf.edge = at
    leaf.visits = 1
    leaf.has_priors = False
    leaf.side = pos.side
    if not is_root:
        edges[unsigned(at)].child = tree.nodes
    elif forest.noise_scale:
        # The Gumbel-max trick: the best of the noisy logits is a draw from their softmax.
        for nth in range(count):
            gumbel = -math.log(-math.log(max(uniform(stream), 1e-300)))  # never the log of 0
            forest.noise[slot, nth] = forest.noise_scale * gumbel
    tree.leaf = tree.nodes
    tree.nodes += 1
    tree.edges += count
    return legal_count


@jitted
def _keep_wins(game: Game, pos: Position, edges: Array) -> int:
    """Bring any moves that win at once to the front. Return their number, or else that of all."""
    wins = 0
    for nth in range(len(edges)):
        move = edges[nth].move
        if move < game.cells and game.completes_line(pos, move, pos.side):
            edges[wins].move = move
            wins += 1
    return wins or len(edges)


@inlined
def _take_answer(forest: Forest, slot: int, logits: Array, value: float) -> None:
    """Store the network's evaluation (step 3) in a tree's waiting leaf, and back its value up."""
    tree = forest.trees[slot]
    edges = forest.edges[slot]
    leaf = forest.nodes[slot, unsigned(tree.leaf)]
    for at in range(leaf.first, leaf.first + leaf.count):
        edge = edges[unsigned(at)]
        edge.logit = max(logits[unsigned(edge.move)], _LEAST_LOGIT)
    limit = float32(forest.style.value_limit)
    leaf.raw_value = leaf.value = min(max(value, -limit), limit)
    _back_up(forest, slot, leaf.parent, leaf.edge, leaf.side, leaf.value)
    tree.row = NONE


@inlined
def _back_up(forest: Forest, slot: int, parent: int, at: int, side: int, value: float) -> None:
    """Add a leaf's value to every node and edge above it (step 4).

    The leaf lies below the edge `at` of `parent`, and its value is for `side`, its mover.
    """
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    child_mean = value
    the_pass = len(forest.weights) - 1
    haste = float32(forest.style.haste)
    while parent != NONE:
        node = nodes[unsigned(parent)]
        edge = edges[unsigned(at)]
        sign = float32(sign_between(side, node.side))
        value *= sign
        mean = sign * child_mean
        edge.value = haste + mean if edge.move == the_pass else mean
        edge.visits += 1
        node.visits += 1
        node.value += (value - node.value) / float32(node.visits)
        parent = node.parent
        at = node.edge
        side = node.side
        child_mean = node.value


@jitted
def _finish_search(game: Game, pos: Position, forest: Forest, slot: int, work: Work) -> None:
    """Write a tree's move, value, improved policy and visits to `work`, and make the tree idle."""
    tree = forest.trees[slot]
    root = forest.nodes[slot, 0]
    edges = forest.edges[slot][: root.count]
    row = work.counts[FINISHED]
    verdicts = work.verdicts

    # The moves that survived sequential halving are those with the most visits.
    most_visits = set_sigma(forest, root, edges)
    verdicts.move[row] = edges[best_at_root(forest, slot, edges, most_visits)].move
    verdicts.value[row] = _root_value(game, pos, forest, root, edges)

    for move in range(len(forest.weights)):
        verdicts.policy[row, move] = 0
        verdicts.scores[row, move] = math.nan
    scale = set_improved_policy(forest, root, edges)
    for nth in range(len(edges)):
        edge = edges[nth]
        verdicts.policy[row, edge.move] = scale * forest.weights[nth]
        verdicts.scores[row, edge.move] = edge.visits
    work.finished[row] = tree.lane
    tree.lane = IDLE
    work.counts[FINISHED] += 1


@jitted
def _root_value(game: Game, pos: Position, forest: Forest, root: Record, edges: Array) -> float:
    """Return 1 if a move wins at once, or else the value of the improved policy's best tried move.

    The mean of all simulations would count the bad moves that the root tries on purpose. Call
    `set_sigma` first.
    """
    style = forest.style
    best = LOWEST
    value = root.value
    if root.visits > 1 or style.selective:  # otherwise the network's own value is wanted
        for nth in range(len(edges)):
            edge = edges[nth]
            if edge.visits and edge.child == NONE:  # the move ends the game
                wins = edge.value > 0 and not style.lead_weight
            else:
                wins = edge.move < game.cells and game.completes_line(pos, edge.move, pos.side)
            if wins:
                return ONE
            score = edge.logit + forest.weights[nth]
            if edge.visits and score > best:
                best = score
                value = edge.value
    return min(max(value, -style.value_limit), style.value_limit)

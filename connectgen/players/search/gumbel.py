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

A user's network gets the search as it was published. For those of `train net`, the style `proves`
adds `gumbel_proofs.py`, and puts a whole *round* of simulations in one batch. They lie below
different moves of the root, so none needs another's answer, and even a lone search has batches.
"""

import math
from typing import NamedTuple

from numpy import float32

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position, mark_listed, sign_between
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.methods import Pins, pinned
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, uniform
from connectgen.jit.scalar import as_int, prefetch, unaliased, unsigned
from connectgen.jit.simd.blocks import BLOCK
from connectgen.players.interface import Verdicts
from connectgen.players.search.forest import EXACT, IDLE, NONE, Forest
from connectgen.players.search.gumbel_proofs import (
    back_up_with_proofs,
    final_value,
    keep_sensible,
    look_for_ends,
    trust_known_ends,
)
from connectgen.players.search.gumbel_selection import (
    LOWEST,
    ONE,
    best_at_root,
    plan_round,
    rank_at_root,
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
    trees = forest.trees
    counts = work.counts
    for slot in range(len(trees)):
        tree = trees[slot]
        _prefetch_tree(game, records, forest, min(slot + _FETCH_AHEAD, len(trees) - 1))
        if len(values):
            for nth in range(tree.leaves):
                row = unsigned(tree.row + nth)
                own_logits = logits[as_int(row) * (game.cells + 1) :]
                _take_answer(forest, slot, forest.leaves[slot, nth], own_logits, values[row])
            tree.leaves = 0

        # Simulate until a leaf needs the network. One whose value is known does not.
        while not tree.leaves and counts[ROWS] < len(trees):
            if tree.lane == IDLE:
                if counts[TAKEN] == len(work.waiting):
                    break
                tree.lane = work.waiting[counts[TAKEN]]
                tree.sims = tree.nodes = tree.edges = 0
                counts[TAKEN] += 1
                if game.cells > BLOCK:  # score a large board once, and not again in every copy
                    game.catch_up(records[tree.lane])
            elif tree.sims == forest.sims or forest.nodes[slot, 0].is_exact:
                _finish_search(game, records[unsigned(tree.lane)], forest, slot, work)
                continue
            lane = unsigned(tree.lane)
            tree.row = counts[ROWS]
            _run_round(game, records[lane], forest, slot, streams[lane], planes)
            counts[ROWS] += tree.leaves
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
    prefetch(nodes, tree.nodes - 1)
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
def _run_round(
    game: Game, start: Position, forest: Forest, slot: int, stream: Stream, planes: Planes
) -> None:
    """Take a tree's next simulations to their leaves, and draw those in `planes`.

    The first leaf of a search is the root, whose position is `start`.
    """
    tree = forest.trees[slot]
    pos = forest.positions[0]
    is_new = tree.nodes == 0
    width = 1
    if is_new:
        forest.round[0] = NONE
    elif forest.style.proves:
        width = plan_round(forest, slot)
    else:
        forest.round[0] = select_at_root(forest, slot)

    for nth in range(width):
        game.copy(pos, start)
        legal_count = _select_and_expand(game, pos, forest, slot, forest.round[nth])
        if legal_count:
            mark_listed(game, forest.listed, legal_count, planes.legal)
            fill_planes(game, pos, planes, tree.row + tree.leaves)
            forest.leaves[slot, tree.leaves] = tree.nodes - 1
            tree.leaves += 1
        elif forest.nodes[slot, 0].is_exact:  # the round's other leaves no longer matter
            tree.leaves = 0
            return

    if is_new and forest.noise_scale:
        # The Gumbel-max trick: the best of the noisy logits is a draw from their softmax.
        for nth in range(forest.nodes[slot, 0].count):
            gumbel = -math.log(-math.log(max(uniform(stream), 1e-300)))  # never the log of 0
            forest.noise[slot, nth] = forest.noise_scale * gumbel


@inlined
def _select_and_expand(game: Game, pos: Position, forest: Forest, slot: int, at: int) -> int:
    """Play `pos` on from the root's edge `at` to a leaf, and add that to the tree.

    With NONE for `at`, the leaf is the root. Returns the number of the leaf's legal moves, which
    are in `forest.listed`. If its value is known, that is backed up at once, and 0 is returned.
    """
    tree = forest.trees[slot]
    edges = forest.edges[slot]
    style = forest.style
    is_root = at == NONE
    parent = NONE if is_root else 0
    if not is_root:
        tree.sims += 1

    while True:
        # 1. Selection. It ends with the leaf's `parent`, and the edge `at` that leads from there.
        if not is_root:
            edge = edges[unsigned(at)]
            game.play(pos, edge.move)
            if edge.child >= 0:
                parent = as_int(edge.child)
                at = select_below_root(forest, slot, parent)
                continue
            if edge.child == EXACT:
                back_up_with_proofs(forest, slot, parent, at, pos.side, edge.value, True)
                return 0
            if pos.end:
                value = final_value(game, pos, style)
                if style.proves:
                    back_up_with_proofs(forest, slot, parent, at, pos.side, value, True)
                else:
                    _back_up(forest, slot, parent, at, pos.side, value)
                return 0

        # 2. Expansion.
        legal_count = game.legal_moves(pos, forest.listed)
        leaf = _new_node(forest, slot, parent, at, pos.side, legal_count)
        if style.proves:
            keep_sensible(game, pos, style, leaf, edges)
            look_for_ends(game, pos, forest, leaf, edges)
            if leaf.is_exact and not is_root:  # it needs no node
                back_up_with_proofs(forest, slot, parent, at, pos.side, leaf.value, True)
                tree.sims -= 1  # and no evaluation, so it is free
                return 0
        index = tree.nodes
        tree.nodes += 1
        tree.edges += leaf.count
        if is_root:
            return legal_count
        edges[unsigned(at)].child = index

        # A position with one move is worth what that leads to, so the evaluation is kept for there.
        has_spare_node = tree.nodes + forest.sims - tree.sims < len(forest.nodes[slot])
        if not (style.proves and leaf.count == 1 and has_spare_node):
            return legal_count
        parent = index
        at = as_int(leaf.first)


@inlined
def _new_node(forest: Forest, slot: int, parent: int, at: int, side: int, count: int) -> Record:
    """Write a tree's next node, with edges for the first `count` of `forest.listed`."""
    tree = forest.trees[slot]
    for nth in range(count):
        edge = forest.edges[slot, unsigned(tree.edges + nth)]
        edge.move = forest.listed[nth]
        edge.logit = 0
        edge.visits = 0
        edge.child = NONE
    node = forest.nodes[slot, unsigned(tree.nodes)]
    node.first = tree.edges
    node.count = count
    node.parent = parent
    node.edge = at
    node.visits = 1
    node.raw_value = 0
    node.has_priors = False
    node.side = side
    node.is_exact = False
    return node


@inlined
def _take_answer(forest: Forest, slot: int, index: int, logits: Array, value: float) -> None:
    """Store the network's evaluation (step 3) in one of a tree's leaves, and back its value up."""
    edges = forest.edges[slot]
    leaf = forest.nodes[slot, unsigned(index)]
    for at in range(leaf.first, leaf.first + leaf.count):
        edge = edges[unsigned(at)]
        edge.logit = max(logits[unsigned(edge.move)], _LEAST_LOGIT)
    if leaf.is_exact:  # a root, which needed only the logits
        return
    limit = float32(forest.style.value_limit)
    leaf.raw_value = leaf.value = min(max(value, -limit), limit)
    if forest.style.proves:
        trust_known_ends(leaf, edges)
        back_up_with_proofs(forest, slot, leaf.parent, leaf.edge, leaf.side, leaf.value, False)
    else:
        _back_up(forest, slot, leaf.parent, leaf.edge, leaf.side, leaf.value)


@inlined
def _back_up(forest: Forest, slot: int, parent: int, at: int, side: int, value: float) -> None:
    """Add a leaf's value to every node and edge above it (step 4).

    The leaf lies below the edge `at` of `parent`, and its value is for `side`, its mover.
    """
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    child_mean = value
    while parent != NONE:
        node = nodes[unsigned(parent)]
        edge = edges[unsigned(at)]
        sign = float32(sign_between(side, node.side))
        value *= sign
        edge.value = sign * child_mean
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

    most_visits = set_sigma(forest, root, edges)
    if forest.style.proves:
        verdicts.value[row] = _blended_value(forest, root, edges)
        chosen = rank_at_root(forest, slot, edges)
    else:  # the moves that survived sequential halving are those with the most visits
        verdicts.value[row] = _root_value(game, pos, forest, root, edges)
        chosen = best_at_root(forest, slot, edges, most_visits)
    verdicts.move[row] = edges[chosen].move

    for move in range(len(forest.weights)):
        verdicts.policy[row, move] = 0
        verdicts.scores[row, move] = math.nan
    scale = set_improved_policy(forest, root, edges)
    for nth in range(len(edges)):
        edge = edges[nth]
        verdicts.policy[row, edge.move] = scale * forest.weights[nth]
        verdicts.scores[row, edge.move] = max(edge.visits, root.is_exact)  # a proof needs no visit
    work.finished[row] = tree.lane
    tree.lane = IDLE
    work.counts[FINISHED] += 1


@jitted
def _root_value(game: Game, pos: Position, forest: Forest, root: Record, edges: Array) -> float:
    """Return 1 if a move wins at once, or else the value of the improved policy's best tried move.

    The mean of all simulations would count the bad moves that the root tries on purpose. Call
    `set_sigma` first.
    """
    best = LOWEST
    value = root.value
    if root.visits > 1:  # otherwise the network's own value is wanted
        for nth in range(len(edges)):
            edge = edges[nth]
            if edge.visits and edge.child == NONE:  # the move ends the game
                wins = edge.value > 0
            else:
                wins = edge.move < game.cells and game.completes_line(pos, edge.move, pos.side)
            if wins:
                return ONE
            score = edge.logit + forest.weights[nth]
            if edge.visits and score > best:
                best = score
                value = edge.value
    return min(max(value, -ONE), ONE)


@jitted
def _blended_value(forest: Forest, root: Record, edges: Array) -> float:
    """Return a proven value, or else that of the best tried move, with the network's as one visit.

    The best of several noisy values is too high, and more so the fewer visits it rests on. Call
    `set_sigma` first.
    """
    best = LOWEST
    value = root.value
    if root.is_exact:
        return value
    for nth in range(len(edges)):
        edge = edges[nth]
        score = edge.logit + forest.weights[nth]
        if edge.visits and score > best:
            best = score
            value = edge.value
            if edge.child != EXACT:
                value += (root.raw_value - value) / float32(1 + edge.visits)
    return value

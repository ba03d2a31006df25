# mypy: disable-error-code="arg-type, assignment, no-any-return, operator, return-value"
"""Gumbel AlphaZero's search (Danihelka, Guez, Schrittwieser and Silver, 2022), in many trees.

`advance` walks each tree to a leaf and draws that leaf's planes. A network evaluates them all at
once, and the next call backs its answers up. A tree whose search ends takes a waiting position.

The root splits its simulations by sequential halving. Below it, the move is the one whose share
of the visits lags most behind the improved policy.
"""

import math
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position, mark_listed, stone_of
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.methods import Pins, pinned
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, uniform
from connectgen.jit.scalar import as_int, prefetch, select, unaliased, unsigned
from connectgen.jit.simd.blocks import BLOCK
from connectgen.players.interface import Verdicts

# c_visit and c_scale, at the defaults of DeepMind's mctx
VISITS_BEFORE = 50.0
VALUE_SCALE = 0.1
LARGEST_VALUE = 1.001  # that a network may give, which allows for its rounding
IDLE = -1  # in place of a tree's lane
NONE = -1  # in place of a node or a row

TREE = np.dtype([(name, np.int64) for name in ("lane", "row", "leaf", "sims", "nodes", "edges")])
NODE = np.dtype(
    [
        *[(name, np.int32) for name in ("first", "count", "visits", "parent", "edge")],
        *[(name, np.float32) for name in ("guess", "value")],  # the network's, and the mean
        ("has_priors", np.int32),
    ]
)
EDGE = np.dtype(
    [
        *[(name, np.float32) for name in ("logit", "prior", "value")],  # for the side that moves
        *[(name, np.int32) for name in ("visits", "child", "move")],
    ]
)


class Style(NamedTuple):
    """How the search differs from the published one, which the defaults give."""

    considered: int = 16  # the most moves that a root tries
    least_spread: float = 1e-8  # values that lie closer together are not stretched any further
    surest: float = 1.0  # the network's values are cut to this, so that only a proof gives more
    selective: bool = False  # senseless moves are never tried, and a win in one is never missed
    first_pass: int = 0  # see `Teaching`, as for the next
    haste: float = 0.0
    lead_weight: float = 0.0  # the share of a finished game's value that its margin makes up


class Forest(NamedTuple):
    trees: Array
    nodes: Array  # by tree; the root is the first
    edges: Array  # by tree; a node's lie side by side
    noise: Array  # by tree and edge of the root
    sims: int
    noise_scale: float
    style: Style
    # Scratch.
    positions: Array  # of one, since an array is quicker to pass than a record
    listed: Array
    boosts: Array  # by edge of one node

    @classmethod
    def planted(cls, rules: Rules, trees: int, sims: int, noise: float, style: Style) -> "Forest":
        moves = rules.cells + 1
        return cls(
            np.array([(IDLE, NONE, 0, 0, 0, 0)] * trees, TREE),
            np.empty((trees, sims + 1), NODE),
            np.empty((trees, (sims + 1) * moves), EDGE),
            np.zeros((trees, moves), np.float32),
            sims,
            noise,
            style,
            Positions(rules).records,
            np.empty(moves + 1, np.int16),
            np.empty(moves, np.float32),
        )


class Work(NamedTuple):
    """The positions that wait for a tree, and what the finished searches found."""

    waiting: Array  # lanes
    counts: Array  # by TAKEN, FINISHED and ROWS
    finished: Array  # lanes
    verdicts: Verdicts  # with the visits as `scores`


TAKEN, FINISHED, ROWS = range(3)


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
    """Take in the answers to the last batch, if any, and give every tree that can a new leaf.

    Each tree does both at once, while it is in the processor's cache. Returns False, and does
    nothing, if an answer is NaN or out of range.
    """
    unaliased()
    if not _are_sound(logits, values):
        return False
    game = pinned(game, pins)
    pos = forest.positions[0]
    for slot in range(len(forest.trees)):
        tree = forest.trees[slot]
        _fetch_ahead(game, records, forest, min(slot + 2, len(forest.trees) - 1))
        if len(values) and tree.row != NONE:
            _absorb(forest, slot, logits[tree.row * (game.cells + 1) :], values[unsigned(tree.row)])
        while tree.row == NONE:
            if tree.lane == IDLE:
                if work.counts[TAKEN] == len(work.waiting):
                    break
                tree.lane = work.waiting[work.counts[TAKEN]]
                tree.sims = tree.nodes = tree.edges = 0
                work.counts[TAKEN] += 1
                if game.cells > BLOCK:  # score it once, and not again in every copy
                    game.catch_up(records[tree.lane])
            elif tree.sims == forest.sims:
                _conclude(game, records[unsigned(tree.lane)], forest, slot, work)
                continue
            game.copy(pos, records[unsigned(tree.lane)])
            count = _descend(game, pos, forest, slot, streams[unsigned(tree.lane)])
            if count:
                tree.row = work.counts[ROWS]
                work.counts[ROWS] += 1
                mark_listed(game, forest.listed, count, planes.legal)
                fill_planes(game, pos, planes, tree.row)
    return True


@inlined
def _fetch_ahead(game: Game, records: Array, forest: Forest, slot: int) -> None:
    """Prefetch a tree's position, root and newest nodes: together the trees outgrow the cache."""
    tree = forest.trees[unsigned(slot)]
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    for nth in range(0, 16, 2):
        prefetch(nodes, nth)
        prefetch(edges, nth)
        prefetch(edges, tree.edges - 7 + nth)
    prefetch(nodes, tree.leaf)
    game.fetch(records[unsigned(max(tree.lane, 0))])


@jitted
def _are_sound(logits: Array, values: Array) -> bool:
    sound = True
    for at in range(len(logits)):
        sound &= logits[at] < np.float32(np.inf)
    for at in range(len(values)):
        sound &= abs(values[at]) <= np.float32(LARGEST_VALUE)
    return sound


@inlined
def _absorb(forest: Forest, slot: int, logits: Array, value: float) -> None:
    tree = forest.trees[slot]
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    leaf = nodes[unsigned(tree.leaf)]
    for at in range(leaf.first, leaf.first + leaf.count):
        edge = edges[unsigned(at)]
        edge.logit = max(logits[unsigned(edge.move)], np.float32(-1e9))
    surest = np.float32(forest.style.surest)
    leaf.guess = leaf.value = min(max(value, -surest), surest)
    _back_up(forest, slot, leaf.parent, leaf.edge, leaf.value)
    tree.row = NONE


@inlined
def _descend(game: Game, pos: Position, forest: Forest, slot: int, stream: Stream) -> int:
    """One simulation, or the root's own evaluation.

    Returns the number of legal moves at the leaf, which is 0 if the game is over there.
    """
    tree = forest.trees[slot]
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    parent = NONE
    at = NONE
    node = 0 if tree.nodes else NONE
    while node != NONE:
        parent = node
        at = _pick_below(forest, slot, node) if node else _pick_at_root(forest, slot)
        game.play(pos, edges[unsigned(at)].move)
        node = as_int(edges[unsigned(at)].child)
    tree.sims += parent != NONE
    if pos.end:
        value = np.float64(pos.result)
        weight = forest.style.lead_weight
        if weight:
            value += weight * (pos.margin / (abs(pos.margin) + math.sqrt(game.cells)) - value)
        _back_up(forest, slot, parent, at, np.float32(value * stone_of(pos.ply & 1)))
        return 0

    leaf = nodes[tree.nodes]
    legal = game.legal_moves(pos, forest.listed)
    count = 0
    for nth in range(legal):
        edge = edges[unsigned(tree.edges + count)]
        move = forest.listed[nth]
        edge.move = move
        edge.visits = 0
        edge.child = NONE
        is_early_pass = move == game.cells and pos.ply < forest.style.first_pass
        count += not forest.style.selective or (game.is_sensible(pos, move) and not is_early_pass)
    count = max(count, 1)  # the last that was listed stays, if no move is sensible
    if parent == NONE and forest.style.selective:
        count = _keep_wins(game, pos, edges[tree.edges : tree.edges + count])
    leaf.first = tree.edges
    leaf.count = count
    leaf.parent = parent
    leaf.edge = at
    leaf.visits = 1
    leaf.has_priors = False
    if parent != NONE:
        edges[unsigned(at)].child = tree.nodes
    elif forest.noise_scale:
        for nth in range(count):
            gumbel = -math.log(-math.log(max(uniform(stream), 1e-300)))
            forest.noise[slot, nth] = forest.noise_scale * gumbel
    tree.leaf, tree.nodes, tree.edges = tree.nodes, tree.nodes + 1, tree.edges + count
    return legal


@jitted
def _keep_wins(game: Game, pos: Position, edges: Array) -> int:
    """If some moves make a line, bring them to the front. Returns how many moves to keep."""
    wins = 0
    for nth in range(len(edges)):
        move = edges[nth].move
        if move < game.cells and game.completes_line(pos, move, pos.ply & 1):
            edges[wins].move = move
            wins = wins + 1
    return wins or len(edges)


@inlined
def _back_up(forest: Forest, slot: int, parent: int, at: int, value: float) -> None:
    """From the leaf below edge `at`, whose value is for its own side, up to the root."""
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    mean = value
    the_pass = len(forest.boosts) - 1
    haste = np.float32(forest.style.haste)
    while parent != NONE:
        node = nodes[unsigned(parent)]
        edge = edges[unsigned(at)]
        value = -value
        edge.value, edge.visits = haste - mean if edge.move == the_pass else -mean, edge.visits + 1
        node.visits += 1
        node.value += (value - node.value) / np.float32(node.visits)
        parent = node.parent
        at = node.edge
        mean = node.value


@inlined
def _set_priors(node: Record, edges: Array) -> None:
    """Turn the logits into priors, on first need. Most leaves are never visited again."""
    if not node.has_priors:
        node.has_priors = True
        largest = np.float32(-np.inf)
        for nth in range(len(edges)):
            largest = max(largest, edges[nth].logit)
        for nth in range(len(edges)):
            edges[nth].logit -= largest
            edges[nth].prior = math.exp(max(edges[nth].logit, np.float32(-60)))


@inlined
def _boost(forest: Forest, node: Record, edges: Array) -> int:
    """Set `boosts`: what each move's value adds to its logit. Returns the most visits of a move.

    A move that was never tried gets a blend of the network's value and those of the tried moves.
    """
    _set_priors(node, edges)
    weight = total = np.float32(0)
    low = np.float32(2)
    high = np.float32(-2)
    most = 0
    tried = 0
    for nth in range(len(edges)):
        edge = edges[nth]
        if edge.visits:
            weight = weight + edge.prior
            total = total + edge.prior * edge.value
            low = min(low, edge.value)
            high = max(high, edge.value)
            most = max(most, edge.visits)
            tried = tried + 1
    visits = np.float32(node.visits)
    untried = (node.guess + (visits - 1) * total / max(weight, np.float32(1e-30))) / visits
    if tried < len(edges):
        low = min(low, untried)
        high = max(high, untried)
    spread = max(high - low, np.float32(forest.style.least_spread))
    scale = np.float32((VISITS_BEFORE + most) * VALUE_SCALE) / spread
    for nth in range(len(edges)):
        forest.boosts[nth] = scale * ((edges[nth].value if edges[nth].visits else untried) - high)
    return most


@inlined
def _pick_at_root(forest: Forest, slot: int) -> int:
    """The next move of this round of sequential halving.

    If the round has a simulation for each of its moves, any order will do. Otherwise the best go
    first.
    """
    root = forest.nodes[slot, 0]
    sim = forest.trees[slot].sims
    edges = forest.edges[slot][: root.count]
    waiting = 0
    last = 0
    due, turns = _visits_due(min(len(edges), forest.style.considered), forest.sims, sim)
    for nth in range(len(edges)):
        is_due = edges[nth].visits == due
        waiting = waiting + is_due
        last = select(is_due, nth, last)
    if waiting <= turns:
        return last
    _boost(forest, root, edges)
    return _best_with(forest, slot, edges, due)


@inlined
def _best_with(forest: Forest, slot: int, edges: Array, visits: int) -> int:
    """The best by noise, logit and value, among the root's moves that have this many visits."""
    best = np.float32(-np.inf)
    chosen = 0
    for nth in range(len(edges)):
        score = forest.noise[slot, nth] + edges[nth].logit + forest.boosts[nth]
        if edges[nth].visits == visits and score > best:
            best = score
            chosen = nth
    return chosen


@inlined
def _visits_due(moves: int, sims: int, sim: int) -> tuple[int, int]:
    """Sequential halving, at simulation number `sim`.

    Gives the visits that its move has had before, and the turns that are left in its round.
    """
    phases = 0
    visits = 0
    left = sims - sim
    while 1 << phases < moves:
        phases += 1
    while moves > 1:
        rounds = max(1, as_int(np.uint32(sims) // np.uint32(phases * moves)))
        if sim < rounds * moves:
            break
        sim = sim - rounds * moves
        visits = visits + rounds
        moves = max(2, moves >> 1)
    done = as_int(np.uint32(sim) // np.uint32(moves))
    return visits + done, min((done + 1) * moves - sim, left)


@inlined
def _pick_below(forest: Forest, slot: int, node: int) -> int:
    own = forest.nodes[slot, unsigned(node)]
    edges = forest.edges[slot][own.first : own.first + own.count]
    best = np.float32(-np.inf)
    chosen = 0
    if own.visits == 1:  # nothing has been tried, so the policy is still the network's
        for nth in range(len(edges)):
            best, chosen = max(edges[nth].logit, best), select(edges[nth].logit > best, nth, chosen)
        return as_int(own.first + chosen)
    share = _improve(forest, own, edges)
    each_visit = np.float32(1) / np.float32(own.visits)
    for nth in range(len(edges)):
        lag = share * forest.boosts[nth] - np.float32(edges[nth].visits) * each_visit
        best, chosen = max(lag, best), select(lag > best, nth, chosen)
    return as_int(own.first + chosen)


@inlined
def _improve(forest: Forest, node: Record, edges: Array) -> float:
    """Put the improved policy, a softmax of the boosted logits, in the place of `boosts`.

    Returns the factor that makes it shares.
    """
    _boost(forest, node, edges)
    policy = forest.boosts
    total = np.float32(0)
    boost = np.float32(0)
    factor = np.float32(1)
    for nth in range(len(edges)):
        if policy[nth] != boost:  # the untried moves all have the same, which saves `exp` calls
            boost = policy[nth]
            factor = math.exp(policy[nth])
        policy[nth] = edges[nth].prior * factor
        total += policy[nth]
    return np.float32(1) / total


@jitted
def _root_value(game: Game, pos: Position, forest: Forest, root: Record, edges: Array) -> float:
    """The value of the best move found, by the improved policy and without the noise.

    The mean of all simulations would count the bad moves that the root tries on purpose.
    """
    best = np.float32(-np.inf)
    value = root.value
    boosts = forest.boosts
    for nth in range(len(edges) if root.visits > 1 or forest.style.selective else 0):
        edge = edges[nth]
        if edge.visits and edge.child == NONE:  # the move ends the game
            wins = edge.value > 0 and not forest.style.lead_weight
        else:
            wins = edge.move < game.cells and game.completes_line(pos, edge.move, pos.ply & 1)
        if wins:
            return np.float32(1)
        if edge.visits and edge.logit + boosts[nth] > best:
            best = edge.logit + boosts[nth]
            value = edge.value
    return min(max(value, -forest.style.surest), forest.style.surest)


@jitted
def _conclude(game: Game, pos: Position, forest: Forest, slot: int, work: Work) -> None:
    tree = forest.trees[slot]
    root = forest.nodes[slot, 0]
    edges = forest.edges[slot][: root.count]
    row = work.counts[FINISHED]
    verdicts = work.verdicts
    most = _boost(forest, root, edges)
    verdicts.move[row] = edges[_best_with(forest, slot, edges, most)].move
    verdicts.value[row] = _root_value(game, pos, forest, root, edges)
    for move in range(len(forest.boosts)):
        verdicts.policy[row, move] = 0
        verdicts.scores[row, move] = np.nan
    share = _improve(forest, root, edges)
    for nth in range(len(edges)):
        verdicts.policy[row, edges[nth].move] = share * forest.boosts[nth]
        verdicts.scores[row, edges[nth].move] = edges[nth].visits
    work.finished[row] = tree.lane
    tree.lane = IDLE
    work.counts[FINISHED] += 1

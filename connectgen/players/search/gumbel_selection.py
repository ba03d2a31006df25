# mypy: disable-error-code="arg-type, assignment, no-any-return, operator, return-value"
"""Which move a simulation takes, in Gumbel AlphaZero (Danihelka and others, 2022).

The paper's terms are these:

- A move's *completed Q-value* is its mean value if it has been tried. Otherwise it is the node's
  *mixed value*, a blend of the network's value with those of the tried moves.
- *sigma* turns a completed Q-value into a bonus for the move's logit, which grows with the visits.
- The *improved policy* is the softmax of the logits plus sigma.
- *Sequential halving* visits each of the root's best moves equally often, drops the worse half,
  and repeats. Each such step is a *phase*, and a *round* visits each remaining move once.

The constants are `float32`, since numba would widen the arithmetic at a plain number.
"""

import math

from numpy import float32, uint32

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.scalar import as_int, select, unsigned
from connectgen.players.search.forest import EXACT, Forest

# The constants of sigma, at the defaults of DeepMind's mctx.
C_VISIT = 50.0
C_SCALE = 0.1

FEWEST_CONSIDERED = 3  # by `plan_round`, whose rounds do not narrow if it begins with so few

ZERO = float32(0)
ONE = float32(1)
LOWEST = float32("-inf")
_LAST_RESORT = float32(-1e30)  # below any score
_BEYOND_VALUES = float32(2)  # larger than any Q-value
_LEAST_LOGIT = float32(-60)  # below the best one, so that no prior is 0
_LEAST_DIVISOR = float32(1e-30)


@inlined
def select_at_root(forest: Forest, slot: int) -> int:
    """Return the root's edge that sequential halving visits next."""
    root = forest.nodes[slot, 0]
    edges = forest.edges[slot][: root.count]
    considered = min(len(edges), forest.style.max_considered)
    due, turns_left = _halving_schedule(considered, forest.sims, forest.trees[slot].sims)
    candidates = 0
    last = 0
    for nth in range(len(edges)):  # without branches, which would be mispredicted
        is_due = edges[nth].visits == due
        candidates += is_due
        last = select(is_due, nth, last)
    if candidates <= turns_left:  # each gets its turn in this round, so any order will do
        return last
    set_sigma(forest, root, edges)
    return best_at_root(forest, slot, edges, due)


@jitted
def plan_round(forest: Forest, slot: int) -> int:
    """List the root's edges that the next round visits in `forest.round`, and return their number.

    Rounds narrow as in sequential halving, but each takes the best of all the moves. So one that
    was dropped comes back if the others disappoint, or are proven to lose.
    """
    root = forest.nodes[slot, 0]
    edges = forest.edges[slot][: root.count]
    sim = forest.trees[slot].sims
    considered = min(len(edges), forest.style.max_considered)
    if forest.style.max_considered > FEWEST_CONSIDERED:
        width = _halving_schedule(considered, forest.sims, sim)[1]
    else:  # a lone search that is so small would lose too much time to batches of two
        width = min(considered, forest.sims - sim)

    # Strike out the best score, once for each place in the round.
    set_sigma(forest, root, edges)
    scores = forest.weights[: len(edges)]
    rank_at_root(forest, slot, edges)
    for nth in range(len(edges)):
        if _is_settled(edges[nth]):
            scores[nth] = _LAST_RESORT
    for _ in range(width):
        scores[_highest(scores)] = LOWEST

    # From the last edge to the first, so that dropping one moves none whose turn is still to come.
    listed = 0
    for nth in range(len(edges) - 1, -1, -1):
        if scores[nth] == LOWEST:
            forest.round[listed] = nth
            listed += 1
    return listed


@jitted
def rank_at_root(forest: Forest, slot: int, edges: Array) -> int:
    """Add the noise and the logits to sigma in `forest.weights`, and return the best edge.

    Without noise, that is the top of the improved policy. Call `set_sigma` first.
    """
    scores = forest.weights[: len(edges)]
    for nth in range(len(edges)):
        scores[nth] += forest.noise[slot, nth] + edges[nth].logit
    return _highest(scores)


@inlined
def _is_settled(edge: Record) -> bool:
    """Return whether a visit could tell nothing new. A proven draw must not hide an untried win."""
    return bool(edge.child == EXACT and edge.visits)


@inlined
def _highest(scores: Array) -> int:
    """Return the index of the first of the highest scores."""
    best = LOWEST
    chosen = 0
    for nth in range(len(scores)):
        chosen = select(scores[nth] > best, nth, chosen)
        best = max(scores[nth], best)
    return chosen


@inlined
def best_at_root(forest: Forest, slot: int, edges: Array, visits: int) -> int:
    """Return the edge with the most noise + logit + sigma, among those with this many visits.

    Call `set_sigma` first.
    """
    best = LOWEST
    chosen = 0
    for nth in range(len(edges)):
        score = forest.noise[slot, nth] + edges[nth].logit + forest.weights[nth]
        if edges[nth].visits == visits and score > best:
            best = score
            chosen = nth
    return chosen


@inlined
def _halving_schedule(moves: int, sims: int, sim: int) -> tuple[int, int]:
    """Say where sequential halving over `moves` stands, at simulation number `sim` of `sims`.

    Returns how many visits this simulation's move has had before, and how many simulations are
    left in its round. The divisions are in 32 bits, which is quicker.
    """
    phases = 0
    visits = 0
    sims_left = sims - sim
    while 1 << phases < moves:
        phases += 1
    while moves > 1:  # skip the phases that are over
        rounds = max(1, as_int(uint32(sims) // uint32(phases * moves)))
        if sim < rounds * moves:
            break
        sim -= rounds * moves
        visits += rounds
        moves = max(2, moves >> 1)
    rounds_done = as_int(uint32(sim) // uint32(moves))
    return visits + rounds_done, min((rounds_done + 1) * moves - sim, sims_left)


@inlined
def select_below_root(forest: Forest, slot: int, index: int) -> int:
    """Return the edge of a node whose share of the visits lags most behind the improved policy."""
    node = forest.nodes[slot, unsigned(index)]
    edges = forest.edges[slot][node.first : node.first + node.count]
    best = LOWEST
    chosen = 0
    if node.visits == 1:  # nothing has been tried, so the policy is still the network's
        for nth in range(len(edges)):
            logit = edges[nth].logit
            chosen = select(logit > best, nth, chosen)
            best = max(logit, best)
        return as_int(node.first + chosen)
    scale = set_improved_policy(forest, node, edges)
    each_visit = ONE / float32(node.visits)
    for nth in range(len(edges)):
        lag = scale * forest.weights[nth] - float32(edges[nth].visits) * each_visit
        if _is_settled(edges[nth]):
            lag = _LAST_RESORT
        chosen = select(lag > best, nth, chosen)
        best = max(lag, best)
    return as_int(node.first + chosen)


@inlined
def set_improved_policy(forest: Forest, node: Record, edges: Array) -> float:
    """Put a node's improved policy in `forest.weights`. Return what scales it to sum to 1."""
    set_sigma(forest, node, edges)
    weights = forest.weights
    total = ZERO
    sigma = ZERO
    factor = ONE
    for nth in range(len(edges)):
        if weights[nth] != sigma:  # the untried moves all have the same, which saves `exp` calls
            sigma = weights[nth]
            factor = math.exp(sigma)
        weights[nth] = edges[nth].prior * factor
        total += weights[nth]
    return ONE / total


@inlined
def set_sigma(forest: Forest, node: Record, edges: Array) -> int:
    """Put sigma for each of a node's edges in `forest.weights`. Return the most visits of one."""
    # 1. Sum up the moves that have been tried.
    _set_priors(node, edges)
    prior_sum = weighted_sum = ZERO
    low = _BEYOND_VALUES
    high = -_BEYOND_VALUES
    most_visits = 0
    tried = 0
    for nth in range(len(edges)):
        edge = edges[nth]
        if edge.visits:
            prior_sum += edge.prior
            weighted_sum += edge.prior * edge.value
            low = min(low, edge.value)
            high = max(high, edge.value)
            most_visits = max(most_visits, edge.visits)
            tried += 1

    # 2. Complete the Q-values: the untried moves get the mixed value.
    visits = float32(node.visits)
    mixed = (node.raw_value + (visits - 1) * weighted_sum / max(prior_sum, _LEAST_DIVISOR)) / visits
    if tried < len(edges):
        low = min(low, mixed)
        high = max(high, mixed)

    # 3. Stretch them to run from -1 to 0, and scale them by the visits.
    spread = max(high - low, float32(forest.style.least_spread))
    scale = float32((C_VISIT + most_visits) * C_SCALE) / spread
    for nth in range(len(edges)):
        completed = edges[nth].value if edges[nth].visits else mixed
        forest.weights[nth] = scale * (completed - high)
    return most_visits


@inlined
def _set_priors(node: Record, edges: Array) -> None:
    """Turn a node's logits into priors, on first need. Most leaves are never visited again."""
    if not node.has_priors:
        node.has_priors = True
        largest = LOWEST
        for nth in range(len(edges)):
            largest = max(largest, edges[nth].logit)
        for nth in range(len(edges)):
            edges[nth].logit -= largest
            edges[nth].prior = math.exp(max(edges[nth].logit, _LEAST_LOGIT))

# mypy: disable-error-code="arg-type, assignment, no-any-return, operator, return-value"
"""Proofs in the Gumbel search, after MCTS-Solver (Winands, Björnsson and Saito, 2008).

An edge is *exact* once its value is proven. A node is exact once one of its edges wins, or all of
them are exact, and then so is the edge above it. A move that is proven to lose is dropped from its
node, with all its visits, so the search goes on as if it were illegal.

Only 1 and -1 count as a win and a loss. In a game that is counted, a result lies between them, so
that the search still looks for a larger lead.
"""

import math

from numpy import float32, float64

from connectgen.core.batch import Array
from connectgen.games.interface import (
    FORCED,
    LOSING,
    WINNING,
    Game,
    Position,
    sign_between,
    stone_of,
)
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.players.search.forest import EXACT, NONE, Forest, Style

WIN = float32(1)
LEVEL = float32(0)
LOSS = float32(-1)
FEW_MOVES = 32  # trying each of so many costs far less than one evaluation


@inlined
def final_value(game: Game, pos: Position, style: Style) -> float:
    """Return the value of a finished game, for the side that would move next."""
    value = float64(pos.result)
    if style.lead_weight:
        lead = pos.margin / (abs(pos.margin) + math.sqrt(game.cells))  # from -1 to 1
        value += style.lead_weight * (lead - value)
    return float32(value * stone_of(pos.side))


@jitted
def keep_sensible(game: Game, pos: Position, style: Style, leaf: Record, edges: Array) -> None:
    """Drop a new leaf's senseless moves, and an early pass. If none is left, the last one stays."""
    follows_pass = pos.ply > 0 and pos.moves[pos.ply - 1] == game.cells
    may_pass = pos.ply >= style.first_pass or follows_pass
    kept = 0
    for at in range(leaf.first, leaf.first + leaf.count):
        move = edges[at].move
        edges[leaf.first + kept].move = move  # and the next overwrites it, unless it is kept
        if game.is_worth_searching(pos, move) and (may_pass or move != game.cells):
            kept += 1
    kept = max(kept, 1)
    leaf.is_pruned = kept < leaf.count
    leaf.count = kept


@jitted
def look_for_ends(game: Game, pos: Position, forest: Forest, leaf: Record, edges: Array) -> None:
    """Prove what a look ahead can about a new leaf, without the network."""
    own = edges[leaf.first : leaf.first + leaf.count]
    if game.traits.tactical and not forest.style.lead_weight:
        _mark_by_scores(game, pos, forest.scores, own)
    else:
        _mark_by_playing(game, pos, forest, own)
    _settle(forest.style, leaf, edges)
    if not leaf.is_exact:
        kept = 0
        for nth in range(len(own)):
            if not _is_lost(own[nth]):
                own[kept] = own[nth]
                kept += 1
        leaf.count = kept


@inlined
def _mark_by_scores(game: Game, pos: Position, scores: Array, edges: Array) -> None:
    """Mark the moves that win at once, or else those after which the opponent can."""
    best = game.score_moves(pos, scores)
    least_safe = FORCED if best >= FORCED else LOSING + 1
    for nth in range(len(edges)):
        edge = edges[nth]
        score = scores[edge.move]
        if score == WINNING or score < least_safe:
            edge.child = EXACT
            edge.value = WIN if score == WINNING else LOSS


@inlined
def _mark_by_playing(game: Game, pos: Position, forest: Forest, edges: Array) -> None:
    """Mark the moves that end the game. Among many, only the pass and whole lines are tried."""
    after = forest.positions[1]
    for nth in range(len(edges)):
        edge = edges[nth]
        is_pass = edge.move == game.cells
        if len(edges) <= FEW_MOVES or is_pass or game.completes_line(pos, edge.move, pos.side):
            game.copy(after, pos)
            game.play(after, edge.move)
            if after.end:
                value = final_value(game, after, forest.style)
                edge.child = EXACT
                _set_value(forest, edge, value * float32(sign_between(after.side, pos.side)))


@jitted
def trust_known_ends(leaf: Record, edges: Array) -> None:
    """Overrule the network where a move ends the game better than it thinks the leaf is worth.

    The leaf takes that move's value, and the move takes the highest logit.
    """
    own = edges[leaf.first : leaf.first + leaf.count]
    for nth in range(len(own)):
        edge = own[nth]
        if edge.child == EXACT and edge.value >= leaf.raw_value:
            leaf.raw_value = leaf.value = edge.value
            for other in range(len(own)):
                edge.logit = max(edge.logit, own[other].logit)


@jitted
def back_up_with_proofs(
    forest: Forest, slot: int, parent: int, at: int, side: int, value: float, is_exact: bool
) -> None:
    """Take a leaf's value up to the root (step 4), with any proof as far as that holds.

    The leaf lies below the edge `at` of `parent`, and its value is for `side`, its mover. An edge
    that was exact already keeps its value.
    """
    nodes = forest.nodes[slot]
    edges = forest.edges[slot]
    while parent != NONE:
        node = nodes[parent]
        edge = edges[at]
        edge.visits += 1
        if edge.child != EXACT:
            _set_value(forest, edge, value * float32(sign_between(side, node.side)))
        if is_exact:
            edge.child = EXACT
            _settle(forest.style, node, edges)
            if _is_lost(edge) and not node.is_exact:
                _drop(forest, slot, node, at)
        if not node.is_exact:
            _take_mean(forest.style, node, edges)
        is_exact = bool(node.is_exact)
        value = node.value
        side = node.side
        at = node.edge
        parent = node.parent


@inlined
def _set_value(forest: Forest, edge: Record, value: float) -> None:
    """Store an edge's value. A pass gains the style's haste, but never becomes a win by it."""
    edge.value = value
    if edge.move == len(forest.weights) - 1 and abs(value) < WIN:
        edge.value = min(value + forest.style.haste, forest.style.value_limit)


@inlined
def _is_lost(edge: Record) -> bool:
    """Return whether a move is proven to lose."""
    return bool(edge.child == EXACT and edge.value == LOSS)


@jitted
def _settle(style: Style, node: Record, edges: Array) -> None:
    """Make a node exact if its edges prove its value, and then keep only the best of them."""
    own = edges[node.first : node.first + node.count]
    best = LOSS
    proven = 0
    for nth in range(len(own)):
        if own[nth].child == EXACT:
            best = max(best, own[nth].value)
            proven += 1
    if best < WIN and proven < len(own):
        return
    kept = 0
    for nth in range(len(own)):
        if own[nth].child == EXACT and own[nth].value == best:
            own[kept] = own[nth]
            kept += 1
    node.count = kept
    node.is_exact = True
    node.raw_value = node.value = best
    if node.is_pruned:  # a move that was left out might hold, so no loss is proven
        node.value = max(best, -style.value_limit)


@inlined
def _drop(forest: Forest, slot: int, node: Record, at: int) -> None:
    """Take an edge from its node. The node's last edge moves into its place."""
    edges = forest.edges[slot]
    node.count -= 1
    last = node.first + node.count
    edges[at] = edges[last]
    if edges[at].child >= 0:
        forest.nodes[slot, edges[at].child].edge = at
    if node.parent == NONE:
        forest.noise[slot, at] = forest.noise[slot, last]
    node.has_priors = False


@inlined
def _take_mean(style: Style, node: Record, edges: Array) -> None:
    """Set a node's visits, and its value: a mean of its edges' values and the network's own.

    An edge weighs its visits to the power of 1.5. So the moves that were only tried count for less
    than in a plain mean, since the mover would not play them.
    """
    own = edges[node.first : node.first + node.count]
    total = node.raw_value
    total_weight = float32(1)
    assured = LOSS  # by a move whose value is exact, or by the choice of sides
    node.visits = 1
    for nth in range(len(own)):
        edge = own[nth]
        if edge.visits:
            weight = float32(edge.visits) * math.sqrt(float32(edge.visits))
            total += weight * edge.value
            total_weight += weight
            node.visits += edge.visits
        if edge.child == EXACT:
            assured = max(assured, edge.value)
        if edge.move == style.swap:
            assured = max(assured, LEVEL)
    node.value = max(total / total_weight, assured)
    if len(own) == 1 and own[0].visits:  # the move is forced, so its value is the node's
        node.value = own[0].value

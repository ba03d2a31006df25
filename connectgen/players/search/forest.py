"""The memory of the Gumbel search: a *forest* of trees, each of which searches one position.

A *node* is a position in a tree, and an *edge* is one of its moves. A *lane* is a game's place
among the caller's positions, and a *row* is a leaf's place in a batch.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.kit.scores import score_count
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules

IDLE = -1  # in place of a tree's lane
NONE = -1  # in place of a node or an edge
EXACT = -2  # in place of the child of an edge whose value is proven

TREE = np.dtype(
    [
        ("lane", "i8"),  # whose position it searches
        ("leaves", "i8"),  # how many wait for the network
        ("row", "i8"),  # that of the first of them; the others follow
        ("sims", "i8"),  # how many simulations have begun
        ("nodes", "i8"),  # how many are in use
        ("edges", "i8"),
    ]
)
NODE = np.dtype(
    [
        ("first", "i4"),  # its first edge; the others follow
        ("count", "i4"),  # of its edges
        ("visits", "i4"),  # with its own evaluation as the first
        ("parent", "i4"),
        ("edge", "i4"),  # the parent's edge that leads here
        ("raw_value", "f4"),  # the network's, for the side to move
        ("value", "f4"),  # the mean of all its visits
        ("has_priors", "i1"),
        ("side", "i1"),  # who is to move
        ("is_exact", "i1"),  # its value is proven
        ("is_pruned", "i1"),  # some legal move was left out as senseless
    ]
)
EDGE = np.dtype(
    [
        ("logit", "f4"),
        ("prior", "f4"),  # the exponential of the logit, not scaled to sum to 1
        ("value", "f4"),  # the Q-value, for the side that makes the move
        ("visits", "i4"),
        ("child", "i4"),  # a node, NONE or EXACT
        ("move", "i4"),
    ]
)


class Style(NamedTuple):
    """How the search differs from the published one, which the defaults give."""

    max_considered: int = 16  # the most moves that a root tries: the paper's m
    least_spread: float = 1e-8  # Q-values that lie closer together are not stretched any further
    value_limit: float = 1.0  # the network's values are cut to this, so only a proof gives more
    proves: bool = False  # it searches in whole rounds, and as `gumbel_proofs.py` says
    first_pass: int = 0  # before this ply, a pass is tried only after another, or as the last move
    haste: float = 0.0  # the value that a pass gains, so that a finished game is not dragged out
    lead_weight: float = 0.0  # the share of a finished game's value that its margin makes up
    swap: int = NONE  # the move of the swap rule, whose owner can take either side


class Forest(NamedTuple):
    """The trees, with the settings and the scratch space that they share."""

    trees: Array
    nodes: Array  # by tree; the root is the first
    edges: Array  # by tree
    noise: Array  # by tree and edge of the root: the scaled Gumbel noise
    leaves: Array  # by tree: the nodes that wait for the network
    sims: int  # simulations for each position
    noise_scale: float
    style: Style
    # Scratch space.
    positions: Array  # a simulation's, and a spare; an array is quicker to pass than a record
    listed: Array  # a leaf's legal moves
    scores: Array  # the game's own scores for them
    round: Array  # the edges of the root that one round visits
    weights: Array  # by edge of one node: what `set_sigma` or `set_improved_policy` gave last

    @classmethod
    def allocate(cls, rules: Rules, trees: int, sims: int, noise: float, style: Style) -> "Forest":
        """Make idle trees, each with room for a root and for one node a simulation.

        A search that proves has as many nodes again, for positions that have only one move.
        """
        moves = rules.cells + 1
        forced = sims if style.proves else 0
        return cls(
            trees=np.array([(IDLE, 0, 0, 0, 0, 0)] * trees, TREE),
            nodes=np.empty((trees, sims + 1 + forced), NODE),
            edges=np.empty((trees, (sims + 1) * moves + forced), EDGE),
            noise=np.zeros((trees, moves), np.float32),
            leaves=np.empty((trees, style.max_considered), np.int32),
            sims=sims,
            noise_scale=float(noise),
            style=style,
            positions=Positions(rules, 2).records,
            listed=np.empty(moves + 1, np.int16),
            scores=np.zeros(score_count(rules.cells), np.int16),
            round=np.empty(style.max_considered, np.int32),
            weights=np.empty(moves, np.float32),
        )

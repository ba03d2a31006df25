"""The player `mcts`: Monte-Carlo tree search, with priors and tactics from the game's scorer.

A simulation has four steps:

1. Selection: walk down the tree, balancing good results against exploration, as in UCT (Kocsis and
   Szepesvári, 2006).
2. Expansion: give a leaf its children, once it has been visited often enough.
3. Playout: finish the game with quick moves.
4. Backup: credit the result to the nodes on the path. By RAVE (Gelly and Silver, 2007), credit it
   also to each of their children whose move the same side made later on ("all moves as first").

A node's statistics are for the side that moved into it. Its children lie side by side, so the loops
over them use vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.interface import Game, Position, stone_of
from connectgen.games.kit.scores import least_worth_searching, new_scores
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, jitted, kernel, vectorised
from connectgen.jit.rng import Stream, sample, shuffle
from connectgen.jit.scalar import as_int, unsigned
from connectgen.players.interface import MOVE, POLICY, TARGETS, Player, Request, Verdicts, tempered
from connectgen.players.spec import PlayerSpec

MAX_NODES = 1 << 22  # 120 MB. A full tree stops growing, and its leaves go on with playouts.
PRIOR_VISITS = 8.0  # how many all-moves-as-first results the scorer's opinion counts for
ROOT = 0
_CHILD_BITS = 11  # enough to number a node's children
_CHILD_MASK = (1 << _CHILD_BITS) - 1
_FIXED_POINT = float32(65536)  # turns a child's score into a whole number
_LEAST_PRIOR = float32(0.3)  # added to each prior, so that every move is explored


class Tree(NamedTuple):
    """One search's tree, as an array for each property of a node, and its scratch space."""

    # By node.
    move: Array
    first_child: Array
    children: Array  # how many; 0 until it is expanded
    prior: Array  # the scorer's opinion of the move, from 0 to 1
    visits: Array
    wins: Array  # a draw counts as a half
    rave_visits: Array  # simulations in which this move came later, by the same side
    rave_wins: Array
    # Scratch.
    path: Array  # by depth: the nodes of this simulation
    sides: Array  # by ply: who moved in this simulation
    first_played: Array  # by cell: 2 * simulation + the side that played it first
    scores: Array
    listed: Array
    pos: Position


class Mcts(Player):
    """A player that runs `sims` simulations, and takes the most visited move."""

    searches = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        nodes = min((spec["sims"] + 2) * (rules.cells + 1), MAX_NODES)
        self.tree = Tree(
            move=np.empty(nodes, np.uint16),
            first_child=np.empty(nodes, np.uint32),
            children=np.empty(nodes, np.uint16),
            prior=np.empty(nodes, float32),
            visits=np.empty(nodes, float32),
            wins=np.empty(nodes, float32),
            rave_visits=np.empty(nodes, float32),
            rave_wins=np.empty(nodes, float32),
            path=np.empty(rules.max_plies + 1, np.uint32),
            sides=np.empty(rules.max_plies + 1, int32),
            first_played=np.empty(rules.cells + 1, int32),
            scores=new_scores(self.game),
            listed=new_scores(self.game),
            pos=Positions(rules).records[0],
        )

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a move's seconds from the moves in its playouts."""
        return float(spec["sims"] * rules.max_plies * rules.costs.playout_move)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Search each position. The policy is the visits, and the scores are their shares."""
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        asked = Request(positions.records, lanes, streams, detail, self.stop.flag, verdicts)
        _think(self.game, asked, self.tree, self.spec["sims"])
        self.stop.check()
        visits = verdicts.policy
        legal = positions.view(lanes).legal if detail != MOVE else visits > 0
        verdicts.scores[legal] = (visits / visits.sum(axis=1, keepdims=True))[legal]
        if temperature := self.spec["temperature"]:
            verdicts.move[:] = sample(tempered(visits, temperature), streams, lanes)
        return verdicts


@kernel
def _think(game: Game, asked: Request, tree: Tree, sims: int) -> None:
    """Search each lane's position, and fill in its move, its value and, as the policy, visits."""
    records, lanes, streams, detail, stop, verdicts = asked
    pos = tree.pos
    for row in range(len(lanes)):
        root = records[lanes[row]]
        stream = streams[lanes[row]]
        for cell in range(game.cells + 1):
            tree.first_played[cell] = -1
        tree.visits[ROOT] = 0
        used = _expand(game, tree, ROOT, root, 1, stream)
        # A forced move needs only one simulation, but its value needs them all. The stream is then
        # put back to where it stood after the first, so that `--targets` changes no game.
        forced = detail <= TARGETS and tree.children[ROOT] == 1
        after_first = 0
        for sim in range(1 if forced and detail == MOVE else sims):
            if stop[0]:
                return
            game.copy(pos, root)
            depth, used = _descend(game, tree, pos, used, stream)
            while not pos.end:  # the playout
                tree.sides[pos.ply] = pos.side
                game.play_quickly(pos, stream)
            tree.sides[pos.ply] = pos.side
            _back_up(game, tree, pos, root.ply, depth, sim)
            if sim == 0:
                after_first = stream.state
        if forced:
            stream.state = after_first

        best = 1  # the root's children are the nodes from 1 on
        for child in range(1, 1 + tree.children[ROOT]):
            verdicts.policy[row, tree.move[child]] = tree.visits[child]
            if (tree.visits[child], tree.wins[child]) > (tree.visits[best], tree.wins[best]):
                best = child
        verdicts.move[row] = tree.move[best]
        verdicts.value[row] = 2 * tree.wins[best] / tree.visits[best] - 1


@inlined
def _descend(game: Game, tree: Tree, pos: Position, used: int, stream: Stream) -> tuple[int, int]:
    """Play `pos` down the tree to a leaf, expanding a node on the way if it is ready.

    `used` counts the nodes in use. Returns the leaf's depth, and the new count.
    """
    node = ROOT
    depth = 0
    tree.path[0] = ROOT
    while not pos.end:
        if tree.children[unsigned(node)] == 0:
            is_ready = tree.visits[unsigned(node)] >= game.traits.expand_after
            if not is_ready or used + game.cells >= len(tree.move):
                break
            used = _expand(game, tree, node, pos, used, stream)
        node = _select(game, tree, node)
        tree.sides[pos.ply] = pos.side
        game.play(pos, tree.move[unsigned(node)])
        depth += 1
        tree.path[unsigned(depth)] = node
    return depth, used


@jitted
def _expand(game: Game, tree: Tree, node: int, pos: Position, used: int, stream: Stream) -> int:
    """Give a node a child for each move worth searching, and return the new value of `used`."""
    best = game.score_moves(pos, tree.scores)
    least = least_worth_searching(best)
    top = max(best, 1)
    count = game.legal_moves(pos, tree.listed)
    shuffle(stream, tree.listed, count)  # breaks ties in `_select`
    tree.first_child[node] = used
    for slot in range(count):
        move = unsigned(tree.listed[slot])
        child = unsigned(used)
        if tree.scores[move] >= least and game.is_sensible(pos, move):
            prior = tree.scores[move] / top
            tree.move[child] = move
            tree.prior[child] = prior
            tree.children[child] = tree.visits[child] = tree.wins[child] = 0
            # The prior starts the RAVE statistics off, at a win rate from 25% to 75%.
            tree.rave_visits[child] = PRIOR_VISITS
            tree.rave_wins[child] = PRIOR_VISITS * (0.25 + 0.5 * prior)
            used += 1
    tree.children[node] = used - tree.first_child[node]
    return used


@vectorised
def _select(game: Game, tree: Tree, node: int) -> int:
    """Return the child with the highest win rate plus a bonus for being little tried."""
    parent = unsigned(node)
    first = tree.first_child[parent]
    one = float32(1)
    bias = float32(game.traits.rave_bias)
    exploration = float32(game.traits.exploration) * math.sqrt(math.log(tree.visits[parent] + one))
    best = int32(0)
    for offset in range(tree.children[parent]):
        child = unsigned(first + offset)
        visits = tree.visits[child]
        rave_visits = tree.rave_visits[child]
        # Silver's schedule for RAVE, as a mean in which a real result outweighs a RAVE result.
        weight = one + bias * rave_visits
        wins = tree.wins[child] * weight + tree.rave_wins[child]
        win_rate = wins / (visits * weight + rave_visits)
        bonus = exploration * (_LEAST_PRIOR + tree.prior[child]) / math.sqrt(visits + one)
        # With the child in the low bits, the arg-max is a plain maximum.
        score = int32((win_rate + bonus) * _FIXED_POINT)
        best = max(best, int32((score << _CHILD_BITS) | offset))
    return as_int(first + (best & _CHILD_MASK))


@vectorised
def _back_up(game: Game, tree: Tree, end: Position, root_ply: int, depth: int, sim: int) -> None:
    """Credit a playout's result to the nodes of its path and, by RAVE, to their children.

    It goes from the leaf up, and on the way notes in `first_played` who played each cell first from
    there on. The notes carry the simulation's number, so that old ones need no clearing.
    """
    later = as_int(end.ply)
    for level in range(depth, -1, -1):
        node = tree.path[unsigned(level)]
        ply = root_ply + level
        side = tree.sides[unsigned(ply)]
        reward = float32(0.5 + 0.5 * end.result * stone_of(side))  # for the side to move
        tree.visits[node] += 1
        if node != ROOT:
            goes_on = tree.sides[unsigned(ply - 1)] == side
            tree.wins[node] += reward if goes_on else float32(1) - reward
        while later > ply:
            later -= 1
            tree.first_played[end.moves[unsigned(later)]] = 2 * sim + tree.sides[unsigned(later)]
        tree.first_played[game.cells] = -1  # every game of Go has passes, so they say nothing
        own = int32(2 * sim + side)
        first = tree.first_child[node]
        for offset in range(tree.children[node]):
            child = unsigned(first + offset)
            seen = float32(tree.first_played[tree.move[child]] == own)  # 0 or 1, with no branch
            tree.rave_visits[child] += seen
            tree.rave_wins[child] += seen * reward

"""`mcts`: Monte-Carlo tree search with RAVE, and with priors and tactics from the scorer.

One simulation is `_descend`, a playout, then `_update`. A node's statistics are for the side that
moved into it, and its children lie side by side, so both loops over them use vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np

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
_CHILD_BITS = 11


class Tree(NamedTuple):
    # By node.
    move: Array
    first_child: Array
    children: Array
    prior: Array
    visits: Array
    wins: Array
    rave_visits: Array  # simulations in which this move came later, by the same side
    rave_wins: Array
    # Scratch.
    path: Array
    first_played: Array  # by cell: 2 * simulation + the side that played it first
    scores: Array
    listed: Array
    pos: Position


class Mcts(Player):
    searches = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        nodes = min((spec["sims"] + 2) * (rules.cells + 1), MAX_NODES)
        kinds = (np.uint16, np.uint32, np.uint16, *[np.float32] * 5)
        self.tree = Tree._make(
            [
                *(np.empty(nodes, kind) for kind in kinds),
                np.empty(rules.max_plies + 1, np.uint32),
                np.empty(rules.cells + 1, np.int32),
                new_scores(self.game),
                new_scores(self.game),
                Positions(rules).records[0],
            ]
        )

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return float(spec["sims"] * rules.max_plies * rules.costs.playout_move)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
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
    records, lanes, streams, detail, stop, verdicts = asked
    pos = tree.pos
    for row in range(len(lanes)):
        root = records[lanes[row]]
        stream = streams[lanes[row]]
        for cell in range(game.cells + 1):
            tree.first_played[cell] = -1
        tree.visits[ROOT] = tree.wins[ROOT] = 0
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
            while not pos.end:
                game.play_quickly(pos, stream)
            _update(game, tree, pos, root.ply, depth, sim)
            after_first = after_first if sim else stream.state
        if forced:
            stream.state = after_first
        best = 1
        for child in range(1, 1 + tree.children[ROOT]):
            verdicts.policy[row, tree.move[child]] = tree.visits[child]
            if (tree.visits[child], tree.wins[child]) > (tree.visits[best], tree.wins[best]):
                best = child
        verdicts.move[row] = tree.move[best]
        verdicts.value[row] = 2 * tree.wins[best] / tree.visits[best] - 1


@inlined
def _descend(game: Game, tree: Tree, pos: Position, used: int, stream: Stream) -> tuple[int, int]:
    """Follow the most promising moves to a leaf. Returns its depth and the nodes now in use."""
    node = ROOT
    depth = 0
    tree.path[0] = ROOT
    while not pos.end:
        if tree.children[unsigned(node)] == 0:
            ripe = tree.visits[unsigned(node)] >= game.traits.expand_after
            if not ripe or used + game.cells >= len(tree.move):
                break
            used = _expand(game, tree, node, pos, used, stream)
        node = _select(game, tree, node)
        game.play(pos, tree.move[unsigned(node)])
        depth += 1
        tree.path[unsigned(depth)] = node
    return depth, used


@jitted
def _expand(game: Game, tree: Tree, node: int, pos: Position, used: int, stream: Stream) -> int:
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
            tree.rave_visits[child] = PRIOR_VISITS
            tree.rave_wins[child] = PRIOR_VISITS * (0.25 + 0.5 * prior)
            used += 1
    tree.children[node] = used - tree.first_child[node]
    return used


@vectorised
def _select(game: Game, tree: Tree, node: int) -> int:
    first = tree.first_child[unsigned(node)]
    one = np.float32(1)
    bias = np.float32(game.traits.rave_bias)
    urge = np.float32(game.traits.exploration) * math.sqrt(
        math.log(tree.visits[unsigned(node)] + one)
    )
    best = np.int32(0)
    for offset in range(tree.children[unsigned(node)]):
        child = unsigned(first + offset)
        visits = tree.visits[child]
        trust = one + bias * tree.rave_visits[child]
        mean = (tree.wins[child] * trust + tree.rave_wins[child]) / (
            visits * trust + tree.rave_visits[child]
        )
        promise = mean + urge * (np.float32(0.3) + tree.prior[child]) / math.sqrt(visits + one)
        # With the child in the low bits, the arg-max is a plain maximum.
        ranked = np.int32(np.int32(promise * np.float32(1 << 16)) << _CHILD_BITS | offset)
        best = max(best, ranked)
    return as_int(first + (best & (1 << _CHILD_BITS) - 1))


@vectorised
def _update(game: Game, tree: Tree, end: Position, root_ply: int, depth: int, sim: int) -> None:
    """Credit the result along the path, from the leaf up."""
    later = as_int(end.ply)
    for level in range(depth, -1, -1):
        node = tree.path[unsigned(level)]
        ply = root_ply + level
        reward = np.float32(0.5 + 0.5 * end.result * stone_of(ply & 1))  # for the side to move
        tree.visits[node] += 1
        tree.wins[node] += 1 - reward
        while later > ply:
            later -= 1
            tree.first_played[end.moves[unsigned(later)]] = 2 * sim + (later & 1)
        tree.first_played[game.cells] = -1  # every game of Go has passes, so they say nothing
        own = np.int32(2 * sim + (ply & 1))
        first = tree.first_child[node]
        for offset in range(tree.children[node]):
            child = unsigned(first + offset)
            seen = np.float32(tree.first_played[tree.move[child]] == own)
            tree.rave_visits[child] += seen
            tree.rave_wins[child] += seen * reward

"""The players `alphabeta` and `minimax`: search to a fixed depth, then trust the game's evaluation.

This module is the root of the search, and `negamax.py` is all that lies below it.
"""

import math

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game, sign_between
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.players.interface import MOVE, SCORES, TARGETS, Player, Request, Verdicts
from connectgen.players.model_file import SUREST
from connectgen.players.search.negamax import (
    INFINITY,
    LARGEST_EVALUATION,
    Workspace,
    descend,
    minimax,
    new_workspace,
    restart,
    search,
    shuffle_root,
    window_below,
)
from connectgen.players.spec import PlayerSpec

WIN = 500_000  # the value of a win at ply 0, which is above every evaluation
NO_BUDGET = 1 << 62  # more nodes than any search takes


class AlphaBeta(Player):
    """A player that searches to a fixed depth. As `minimax`, it prunes nothing."""

    searches = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        contact = spec["contact"] == "true"
        if contact and not rules.has_contact:
            raise UsageError(f"player {spec.name}: contact does not apply to {rules.game}")
        # A table no larger than the search stays in the processor's cache.
        table_bits = 4 + int(math.log2(_nodes(spec, rules)))
        self.work = new_workspace(rules, WIN, table_bits, contact)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a move's seconds from the size of its tree, at 40 nanoseconds a node."""
        return 4e-8 * _nodes(spec, rules)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Search each position, and choose at random among its best moves."""
        asked = self.request(positions, lanes, streams, detail)
        _think(self.game, asked, self.work, self.spec["depth"], self.spec.name == "alphabeta")
        self.stop.check()
        return asked.verdicts


def _nodes(spec: PlayerSpec, rules: Rules) -> float:
    """Estimate the size of one search. Pruning about halves the depth (Knuth and Moore, 1975)."""
    plies = spec["depth"] if spec.name == "minimax" else spec["depth"] / 2 + 0.5
    return math.pow(rules.branching, plies)


@inlined
def _unit_value(game: Game, value: int) -> float:
    """Return a value of the search on the scale from -1 to 1, whose ends only a proof reaches."""
    if abs(value) > LARGEST_EVALUATION:
        return 1.0 if value > 0 else -1.0
    return SUREST * math.tanh(value / game.traits.decisive_lead)


@kernel
def _think(game: Game, asked: Request, work: Workspace, depth: int, prunes: bool) -> None:
    """Search each lane's position, and fill in its row of the verdicts."""
    records, lanes, streams, detail, stop, verdicts = asked
    for row in range(len(lanes)):
        pos = records[lanes[row]]
        stream = streams[lanes[row]]
        if pos.ply == 0 and game.traits.random_first_move and detail <= TARGETS:
            verdicts.move[row] = game.random_move(pos, stream)
            continue

        # 1. Search each move, with a window only as wide as the detail needs.
        best = -INFINITY
        restart(game, work, pos, NO_BUDGET)
        for slot in range(shuffle_root(game, work, stream)):
            move = work.listed[0, slot]
            child = descend(game, work, 0, move)
            sign = sign_between(pos.side, child.side)
            if detail == MOVE:
                alpha = best
            elif detail == SCORES:
                alpha = -INFINITY
            else:  # to find ties, a move must be shown to be worse, and not merely no better
                alpha = max(best - 1, -INFINITY)
            if prunes:
                low, high = window_below(sign, alpha, INFINITY)
                value = sign * search(game, work, 1, depth - 1, low, high, stop)
            else:
                value = sign * minimax(game, work, 1, depth - 1, stop)
            if value > best:
                best = value
                verdicts.move[row] = move
            if detail != MOVE:
                verdicts.scores[row, move] = _unit_value(game, value)
                verdicts.policy[row, move] = value + INFINITY  # for step 2; never 0

        # 2. Report the best value, and share the policy among the moves that reach it.
        verdicts.value[row] = _unit_value(game, best)
        if abs(best) > LARGEST_EVALUATION:
            verdicts.plies_left[row] = WIN - abs(best) - pos.ply
        if detail != MOVE:
            for move in range(game.cells + 1):
                verdicts.policy[row, move] = verdicts.policy[row, move] == best + INFINITY

"""The player `perfect`: exact values, from the game's own solver or else from one that suits any.

A solver's value for a move is positive for a win, 0 for a draw and negative for a loss. Its size is
the number of plies that the game could still have lasted at its end, plus one, so a sooner win is
worth more. With `margin=true`, it is the final lead instead.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game, build_game, sign_between
from connectgen.games.outcomes import (
    ALL_BEST,
    EVERY_VALUE,
    FIRST_BEST,
    UNSOLVED,
    Question,
    Solver,
    next_guess,
)
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import jitted, kernel
from connectgen.jit.rng import shuffle
from connectgen.players.interface import MOVE, SCORES, Player, Verdicts
from connectgen.players.search.negamax import (
    Workspace,
    descend,
    new_workspace,
    restart,
    search,
    window_below,
)
from connectgen.players.spec import PlayerSpec

TO_THE_END = 1 << 20  # a depth that no game reaches


class Perfect(Player):
    """A player that solves each position, and chooses at random among its best moves."""

    searches = is_exact = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.by_lead = spec["margin"] == "true"
        self.skips = False
        if self.by_lead:
            from connectgen.players.master.lead_solver import LeadSolver

            self.solver: Solver = LeadSolver(rules, stop)
        else:
            own_solver = rules.solver() if rules.is_plain else None
            self.solver = own_solver or AnyGameSolver(rules)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a move's seconds: they double with each ply of the game, up to its own figure."""
        return min(5e-8 * 2.0 ** min(rules.max_plies, 26), rules.costs.solved_move)

    def set_rules(self, rules: Rules) -> None:
        """Change the rules, and make a solver for them."""
        super().set_rules(rules)
        self.solver = AnyGameSolver(self.rules)

    def skip_unsolved(self) -> None:
        """Give hard positions the value NaN, and empty the table, so earlier ones cannot help."""
        self.skips = True
        self.solver.forget()

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Solve the positions in order. The solver stops at each one that outruns its budget."""
        order = np.empty((len(lanes), self.rules.cells + 2), np.int32)
        budget = self.spec["nodes"]
        _shuffle_moves(self.game, positions.records, lanes, streams, order)
        wanted = {MOVE: FIRST_BEST, SCORES: EVERY_VALUE}.get(detail, ALL_BEST)
        values = np.full(order.shape, UNSOLVED, np.int64)
        row = 0
        plies = positions.records["ply"][lanes].astype(np.int64)
        while True:
            question = Question(positions.records, lanes[row:], order[row:], wanted, budget)
            row += self.solver.value_moves(question, self.stop.flag, values[row:])
            self.stop.check()
            if row >= len(lanes):
                return self._verdicts(order, values, plies, detail)
            if not self.skips:
                raise RunError(
                    f"perfect ran out of its budget of {budget:,} nodes at ply {plies[row]} "
                    f"({self.rules}): {self.solver.advice}, or raise it with perfect:nodes=N"
                )
            values[row] = UNSOLVED
            row += 1

    def _verdicts(self, order: Array, values: Array, plies: Array, detail: int) -> Verdicts:
        """Turn the solver's values, which are by row and by place in `order`, into verdicts."""
        verdicts = Verdicts.blank(self.rules, len(order), detail)
        best = values.max(axis=1)
        horizon = self.rules.max_plies + 1 - plies  # the size of a value, for a game that ends now
        verdicts.move[:] = order[np.arange(len(order)), values.argmax(axis=1)]
        verdicts.value[:] = np.where(best == UNSOLVED, np.nan, np.sign(best))
        if not self.by_lead:
            verdicts.plies_left[:] = np.where(best, horizon - abs(best), 0)
        if detail != MOVE:
            rows, slots = np.nonzero(values != UNSOLVED)
            moves = order[rows, slots]
            found = values[rows, slots]
            verdicts.scores[rows, moves] = found if self.by_lead else np.sign(found)
            verdicts.policy[rows, moves] = found == best[rows]
            if detail == SCORES and not self.by_lead:
                verdicts.plies_by_move[rows, moves] = np.where(found, horizon[rows] - abs(found), 0)
        return verdicts


@kernel
def _shuffle_moves(game: Game, records: Array, lanes: Array, streams: Array, order: Array) -> None:
    """Fill each row of `order` with a lane's legal moves in random order, and then -1.

    Taking the first of the best is then a uniform choice among them.
    """
    for row in range(len(lanes)):
        count = game.legal_moves(records[lanes[row]], order[row])
        shuffle(streams[lanes[row]], order[row], count)
        order[row, count] = -1


class AnyGameSolver:
    """A `Solver` that runs `negamax.py` to the end of the game, with an empty table each time."""

    @property
    def advice(self) -> str:
        """What the user can do about a position that is too hard."""
        advice = "use a smaller board or later positions"
        if self.rules.is_plain and self.rules.lead_solver():
            return f"use perfect:margin=true, whose solver is far faster, {advice}"
        return advice

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.game = build_game(rules)
        self.work = new_workspace(rules, win=rules.max_plies + 1, table_bits=4 + rules.cells)

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        """Fill in the moves' values, and return how many positions were solved in the budget."""
        return _value_moves(self.game, self.work, question, stop, values)

    def forget(self) -> None:
        """Do nothing, since each position starts with an empty table."""


@jitted
def _solve(game: Game, work: Workspace, stop: Array) -> int:
    """Return the exact value of `work.stack[1]`, by null-window searches that close in on it."""
    high = work.win - work.stack[1].ply
    low = -high
    while low < high and work.nodes_left >= 0:
        guess = next_guess(low, high)
        found = search(game, work, 1, TO_THE_END, guess, guess + 1, stop)
        if found <= guess:
            high = found
        else:
            low = found
    return int(low)


@kernel
def _value_moves(
    game: Game, work: Workspace, question: Question, stop: Array, values: Array
) -> int:
    """Solve each position, and then its moves in the question's order.

    Returns the first row that runs out of nodes, or else the number of rows.
    """
    for row in range(len(question.lanes)):
        pos = question.records[question.lanes[row]]
        restart(game, work, pos, question.budget)
        game.copy(work.stack[1], pos)
        best = _solve(game, work, stop)
        slot = 0
        while question.order[row, slot] >= 0:
            child = descend(game, work, 0, question.order[row, slot])
            sign = sign_between(pos.side, child.side)
            if question.wanted == EVERY_VALUE:
                value = sign * _solve(game, work, stop)
            else:  # it is enough to ask whether the move keeps the best value
                low, high = window_below(sign, best - 1, best)
                value = sign * search(game, work, 1, TO_THE_END, low, high, stop)
            values[row, slot] = min(value, best)
            slot += 1
            if value >= best and question.wanted == FIRST_BEST:
                break
        if work.nodes_left < 0:
            return row
    return len(question.lanes)

"""`perfect`: exact values, from the game's own solver or else from the search that suits any."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game, build_game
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
from connectgen.players.search.negamax import Workspace, descend, new_workspace, restart, search
from connectgen.players.spec import PlayerSpec

TO_THE_END = 1 << 20


class Perfect(Player):
    searches = is_exact = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.by_lead = spec["margin"] == "true"
        self.skips = False
        if self.by_lead:
            from connectgen.players.master.player import LeadSolver

            self.solver: Solver = LeadSolver(rules, stop)
        else:
            self.solver = rules.solver() or AnyGameSolver(rules)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return min(5e-8 * 2.0 ** min(rules.max_plies, 26), rules.costs.solved_move)

    def set_rules(self, rules: Rules) -> None:
        super().set_rules(rules)
        self.solver = AnyGameSolver(self.rules)

    def skip_unsolved(self) -> None:
        self.skips = True
        self.solver.forget()

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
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
            row = row + 1

    def _verdicts(self, order: Array, values: Array, plies: Array, detail: int) -> Verdicts:
        verdicts = Verdicts.blank(self.rules, len(order), detail)
        best = values.max(axis=1)
        horizon = self.rules.max_plies + 1 - plies
        verdicts.move[:] = order[np.arange(len(order)), values.argmax(axis=1)]
        verdicts.value[:] = np.where(best == UNSOLVED, np.nan, np.sign(best))
        verdicts.plies_left[:] = np.where(best * (not self.by_lead), horizon - abs(best), 0)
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
    """Taking the first of the best is then a uniform choice among them."""
    for row in range(len(lanes)):
        count = game.legal_moves(records[lanes[row]], order[row])
        shuffle(streams[lanes[row]], order[row], count)
        order[row, count] = -1


class AnyGameSolver:
    """Its table starts empty for each position."""

    @property
    def advice(self) -> str:
        faster = "use perfect:margin=true, whose solver is far faster, "
        return f"{faster * bool(self.rules.lead_solver())}use a smaller board or later positions"

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.game = build_game(rules)
        self.work = new_workspace(self.game, win=rules.max_plies + 1, table_bits=4 + rules.cells)

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        return _value_moves(self.game, self.work, question, stop, values)

    def forget(self) -> None:
        pass


@jitted
def _solve(game: Game, work: Workspace, stop: Array) -> int:
    """The exact value of `work.stack[1]`."""
    high = work.win - work.stack[1].ply
    low = -high
    while low < high and work.nodes_left >= 0:
        guess = next_guess(low, high)
        found = search(game, work, 1, TO_THE_END, guess, guess + 1, stop)
        low, high = (low, found) if found <= guess else (found, high)
    return int(low)


@kernel
def _value_moves(
    game: Game, work: Workspace, question: Question, stop: Array, values: Array
) -> int:
    for row in range(len(question.lanes)):
        pos = question.records[question.lanes[row]]
        restart(game, work, pos, question.budget)
        game.copy(work.stack[1], pos)
        best = _solve(game, work, stop)
        slot = 0
        while question.order[row, slot] >= 0:
            descend(game, work, 0, question.order[row, slot])
            if question.wanted == EVERY_VALUE:
                value = -_solve(game, work, stop)
            else:
                value = -search(game, work, 1, TO_THE_END, -best, 1 - best, stop)
            values[row, slot] = min(value, best)
            slot = slot + 1
            if value >= best and question.wanted == FIRST_BEST:
                break
        if work.nodes_left < 0:
            return row
    return len(question.lanes)

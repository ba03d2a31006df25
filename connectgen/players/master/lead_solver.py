"""The solver behind `perfect:margin=true`: `master`'s endgame solver, asked about every move.

Its values are final *leads*, in points, where other solvers' values say how soon a game is won.
"""

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import EVERY_VALUE, FIRST_BEST, Question
from connectgen.games.patterns import Patterns, State
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.players.master.deepening import start
from connectgen.players.master.player import load_patterns, new_state
from connectgen.players.master.search import INFINITY


class LeadSolver:
    """A `Solver` for a game that ends with a count, and whose rules offer a `lead_solver`."""

    advice = "use later positions"

    def __init__(self, rules: Rules, stop: Stop) -> None:
        expertise = rules.lead_solver() if rules.is_plain else None
        if not expertise:
            raise UsageError(f"player perfect: margin=true is for plain othello, not {rules}")
        # The weights only order the moves, so a board that has none is merely slower to solve.
        self.patterns = load_patterns(rules)[0] if rules.expertise() else expertise.build()
        self.state = new_state(expertise, stop)
        self.point = expertise.point
        self.scratch = Positions(rules)

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        """Fill in the moves' leads, and return how many positions were solved within the budget."""
        game = self.scratch.game
        child = self.scratch.records[0]
        return _value_moves(game, self.patterns, self.state, child, question, self.point, values)

    def forget(self) -> None:
        """Do nothing, since each position starts with an empty table."""


@kernel
def _value_moves(
    game: Game,
    patterns: Patterns,
    state: State,
    child: Position,
    question: Question,
    point: int,
    values: Array,
) -> int:
    """Solve each position, and then its moves in the question's order.

    `point` is the search's value for a lead of one, and `child` is scratch space. Returns the first
    row that runs out of nodes, or else the number of rows.
    """
    for row, lane in enumerate(question.lanes):
        pos = question.records[lane]
        slot = 0
        start(patterns, state, pos, question.budget)
        best = patterns.solve(state, -INFINITY, INFINITY)
        while question.order[row, slot] >= 0:
            game.copy(child, pos)
            game.play(child, question.order[row, slot])
            patterns.begin(state, child)  # the table stays, since the salt does
            # Unless every value is wanted, only ask whether the move keeps the best lead.
            worst = -INFINITY if question.wanted == EVERY_VALUE else best - point
            lead = -patterns.solve(state, -best, -worst)
            values[row, slot] = min(lead, best) // point
            slot += 1
            if lead >= best and question.wanted == FIRST_BEST:
                break
        if state.nodes_left < 0:
            return row
    return len(question.lanes)

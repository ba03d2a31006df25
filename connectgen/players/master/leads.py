"""The solver behind `perfect:margin=true`, whose values are final leads, not lengths of games."""

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.engine.positions import Positions
from connectgen.games.interface import Game, Position
from connectgen.games.patterns import Patterns, State
from connectgen.games.solving import EVERY_VALUE, FIRST_BEST, Question
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.players.master.deepening import start
from connectgen.players.master.player import new_state
from connectgen.players.master.search import INFINITY
from connectgen.players.master.weights import load_patterns


class LeadSolver:
    advice = "use later positions"

    def __init__(self, rules: Rules, stop: Stop) -> None:
        if not (expertise := rules.lead_solver()):
            raise UsageError(f"player perfect: margin=true is for othello, not {rules}")
        # The weights only order the moves, so a board that has none is merely slower to solve.
        self.patterns = load_patterns(rules) if rules.expertise() else expertise.build()
        self.state, self.point = new_state(expertise, stop), expertise.point
        self.scratch = Positions(rules)

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        game, child = self.scratch.game, self.scratch.records[0]
        return _value_moves(game, self.patterns, self.state, child, question, self.point, values)

    def forget(self) -> None:
        pass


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
    for row, lane in enumerate(question.lanes):
        pos, slot = question.records[lane], 0
        start(patterns, state, pos, question.budget)
        best = patterns.solve(state, -INFINITY, INFINITY)
        while question.order[row, slot] >= 0:
            game.copy(child, pos)
            game.play(child, question.order[row, slot])
            patterns.begin(state, child)  # the table stays, since the salt does
            worst = -INFINITY if question.wanted == EVERY_VALUE else best - point
            lead = -patterns.solve(state, -best, -worst)
            values[row, slot], slot = min(lead, best) // point, slot + 1
            if lead >= best and question.wanted == FIRST_BEST:
                break
        if state.nodes_left < 0:
            return row
    return len(question.lanes)

"""`perfect`: search to the end of the game, closing in on the value with null windows."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game
from connectgen.games.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import jitted, kernel
from connectgen.players.interface import MOVE, SCORES, Player, Verdicts
from connectgen.players.negamax import Workspace, begin, descend, new_workspace, search
from connectgen.players.spec import PlayerSpec

TO_THE_END = 1 << 20
SOLVED = -1


class Perfect(Player):
    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        table_bits = 4 + rules.cells
        self.work = new_workspace(self.game, win=rules.max_plies + 1, table_bits=table_bits)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return 5e-8 * 2.0 ** min(rules.max_plies, 26)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        verdicts = Verdicts.blank(self.rules, len(lanes), detail)
        budget = self.spec["nodes"]
        unsolved = _think(
            self.game, positions.records, lanes, streams, self.work, budget, detail,
            self.stop.flag, verdicts,
        )  # fmt: skip
        self.stop.check()
        if unsolved != SOLVED:
            ply = positions.records["ply"][lanes[unsolved]]
            raise RunError(
                f"perfect ran out of its budget of {budget:,} nodes at ply {ply} ({self.rules}): "
                "use a smaller board or later positions, or raise it with perfect:nodes=N"
            )
        return verdicts


@jitted
def _solve(game: Game, work: Workspace, level: int, stop: Array) -> int:
    """The exact value of `work.stack[level]`."""
    high = work.win - work.stack[level].ply
    low = -high
    while low < high and work.nodes_left >= 0:
        # Lean toward the ends: quick wins and losses are the cheapest to rule out.
        guess = low + (high - low) // 2
        guess = min(guess, -(-low // 2)) if guess <= 0 else max(guess, high // 2)
        found = search(game, work, level, TO_THE_END, guess, guess + 1, stop)
        low, high = (low, found) if found <= guess else (found, high)
    return int(low)


@kernel
def _think(
    game: Game,
    records: Array,
    lanes: Array,
    streams: Array,
    work: Workspace,
    budget: int,
    detail: int,
    stop: Array,
    verdicts: Verdicts,
) -> int:
    """Returns the first row that ran out of budget, or SOLVED."""
    for row in range(len(lanes)):
        pos = records[lanes[row]]
        count = begin(game, work, pos, budget, streams[lanes[row]])
        game.copy(work.stack[1], pos)  # a level down, to keep the root's list of moves
        best, chosen = _solve(game, work, 1, stop), False
        for slot in range(count):
            move = work.listed[0, slot]
            descend(game, work, 0, move)
            if detail == SCORES:
                value = -_solve(game, work, 1, stop)
            else:
                value = -search(game, work, 1, TO_THE_END, -best, 1 - best, stop)
            if value >= best and not chosen:
                verdicts.move[row], chosen = move, True
            if detail != MOVE:
                verdicts.scores[row, move] = np.sign(value)
                verdicts.policy[row, move] = value >= best
            elif chosen:
                break
        if work.nodes_left < 0:
            return row
        verdicts.value[row] = np.sign(best)
        verdicts.plies_left[row] = work.win - abs(best) - pos.ply if best else 0
    return SOLVED

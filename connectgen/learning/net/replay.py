"""From games to the rows that the network learns from.

Games are kept as moves, and their planes are drawn anew for each pass, in another mirror image.
"""

from dataclasses import dataclass, replace

import numpy as np

from connectgen.core.batch import Array, Batch, Targets
from connectgen.core.rows import Rows, count_rows, rows_of_plies, take_rows
from connectgen.games.playing.cells import cell_table, hash_table, symmetries, transposed_cells
from connectgen.games.playing.replay import final_owners, planes_at_plies, replay
from connectgen.games.spec import Rules
from connectgen.learning.calibration import mover_signs
from connectgen.players.net import LEAD_WEIGHT
from connectgen.rows.labels import recorded_labels

LAMBDA = 0.93
DECIDED_VALUE = 0.75  # a row whose value is beyond this has less to teach
DECIDED_PRIORITY = 0.35  # so it is sampled less often


@dataclass(frozen=True)
class ReplayChunk:
    """One round's games, and a row of targets for each move that a player chose."""

    rules: Rules
    games: Batch
    owners: Array  # at the end, by game and cell: +1 for X, and -1 for O
    rows: Rows

    @classmethod
    def of(cls, rules: Rules, batch: Batch) -> "ReplayChunk":
        """Work out the targets of games that all have a result."""
        targets = batch.targets or Targets.none(len(batch.moves))
        opening = batch.opening_plies.astype(np.int64)
        games, plies = rows_of_plies(opening, batch.plies - opening)
        move_index = batch.offsets[games] + plies
        movers = mover_signs(rules, batch)

        # Where no search was recorded, the move that was played stands for its policy.
        labels = recorded_labels(rules, replace(batch, targets=targets), games, plies)
        policy = labels["policy"].astype(np.float16)
        unsearched = np.isnan(labels["value"])
        played = cell_table(rules)[batch.moves[move_index]]
        policy[unsearched, played[unsearched]] = 1

        # What follows a move that noise chose says little about the position before it. So the
        # return is cut there, as in Watkins's Q(lambda), by how far the policy preferred another.
        traces = np.zeros(len(batch.moves), np.float32)
        traces[move_index] = LAMBDA * policy[np.arange(len(policy)), played] / policy.max(axis=1)

        # In a game that is counted, a larger lead is worth a little more.
        replayed = replay(rules, batch)
        final = batch.result.astype(np.float32)
        if rules.has_margin:
            lead = np.where(replayed.end, rules.recount(replayed.margin, batch), batch.margin)
            squashed = np.where(np.isnan(lead), final / 2, lead / (abs(lead) + rules.cells**0.5))
            final += LEAD_WEIGHT * (squashed - final)

        # Each game's own komi, found by recounting a board on which the sides are level.
        bonus = -rules.recount(np.full(len(batch), -rules.teaching.bonus, np.float32), batch)
        rows = {
            "game": games,
            "ply": plies,
            "mover": movers[move_index],
            "policy": policy,
            "value": _lambda_returns(batch, movers, targets.value, traces, final)[move_index],
            "bonus": bonus[games],
            "is_played_out": replayed.end[games] > 0,
        }
        return cls(rules, replace(batch, targets=None), final_owners(rules, batch), rows)

    def __len__(self) -> int:
        return count_rows(self.rows)

    def sample(self, chance: float, random: np.random.Generator) -> list[Rows]:
        """Take each row with this chance times its priority, and add its planes and owners.

        All are turned by one random symmetry. They come in sets that each have one shape of board.
        """
        rules = self.rules
        new_cell = random.choice(symmetries(rules))  # where each cell goes; the pass is last
        old_cell = np.argsort(new_cell)
        priority = np.where(abs(self.rows["value"]) > DECIDED_VALUE, DECIDED_PRIORITY, 1)
        rows = take_rows(self.rows, np.flatnonzero(random.random(len(self)) < chance * priority))
        games = rows.pop("game")
        plies = rows.pop("ply")
        mover = rows.pop("mover")

        moves = hash_table(rules)[new_cell[cell_table(rules)[self.games.moves]]]
        turned = replace(self.games, moves=moves)
        rows["planes"] = planes_at_plies(rules, turned, games, plies, hints=True)
        rows["policy"] = rows["policy"][:, old_cell]
        rows["owners"] = self.owners[games][:, old_cell[:-1]] * mover[:, None]
        if not rules.teaching.transposed:
            return [rows]

        # As in Hex, O is shown the transposed board, on which its task is the same as X's.
        of_x, of_o = (take_rows(rows, np.flatnonzero(mover == sign)) for sign in (1, -1))
        cells = transposed_cells(rules.rows, rules.columns)
        of_o["planes"] = of_o["planes"].swapaxes(2, 3)
        of_o["policy"] = of_o["policy"][:, cells]
        of_o["owners"] = of_o["owners"][:, cells[:-1]]
        return [of_x, of_o]


def _lambda_returns(
    batch: Batch, movers: Array, values: Array, traces: Array, final: Array
) -> Array:
    """Return each move's search value blended with those after it (Sutton, 1988), for the mover.

    Three arguments are by move: its `mover_signs`, its value or NaN where there was no search, and
    the share of its return that comes from what followed. `final` is by game, and for X. A proven
    win or loss is exact, and so takes nothing from what followed.
    """
    returns = np.empty(len(batch.moves), np.float32)
    for_x = final.copy()
    for ply in reversed(range(batch.plies.max(initial=0))):
        games = np.flatnonzero(batch.plies > ply)
        move_index = batch.offsets[games] + ply
        mover = movers[move_index]
        value = values[move_index]
        own_share = np.where(abs(value) == 1, 1, 1 - traces[move_index])
        for_x[games] += own_share * np.nan_to_num(mover * value - for_x[games])
        returns[move_index] = mover * for_x[games]
    return returns

"""From games to the rows that the network learns from.

Games are kept as moves, and their planes are drawn anew for each pass, in another mirror image.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch, Targets
from connectgen.core.rows import Rows, rows_of_plies, take_rows
from connectgen.engine.cells import cell_table, hash_table, symmetries, transposed_cells
from connectgen.engine.replay import final_owners, planes_at_plies, replay
from connectgen.games.spec import Rules
from connectgen.players.net import LEAD_WEIGHT
from connectgen.rows.labels import recorded_labels

LAMBDA = 0.93
DECIDED, DECIDED_SHARE = 0.75, 0.35  # rows whose value is beyond the first are drawn less often


class Lesson(NamedTuple):
    """Some games, and what to learn from each of their moves."""

    rules: Rules
    games: Batch
    owners: Array  # by game and cell, +1 for X
    rows: Rows

    @classmethod
    def of(cls, rules: Rules, batch: Batch) -> "Lesson":
        """Where no search was recorded, the move that was played stands for its policy."""
        targets = batch.targets or Targets.none(len(batch.moves))
        first = batch.opening_plies.astype(np.int64)
        games, plies = rows_of_plies(first, batch.plies - first)
        at, played = batch.offsets[games] + plies, replay(rules, batch)

        labels = recorded_labels(rules, replace(batch, targets=targets), games, plies)
        policy, unsearched = labels["policy"].astype(np.float16), np.isnan(labels["value"])
        policy[unsearched, cell_table(rules)[batch.moves[at[unsearched]]]] = 1

        final = batch.result.astype(np.float32)
        if rules.has_margin:
            lead = np.where(played.end, rules.recount(played.margin, batch), batch.margin)
            size = np.where(np.isnan(lead), final / 2, lead / (abs(lead) + rules.cells**0.5))
            final += LEAD_WEIGHT * (size - final)
        bonus = -rules.recount(np.full(len(batch), -rules.teaching.bonus, np.float32), batch)
        rows = {
            "game": games,
            "ply": plies,
            "policy": policy,
            "value": _lambda_returns(batch, targets.value, final)[at],
            "bonus": bonus[games],
            "is_played_out": played.end[games] > 0,
        }
        return cls(rules, replace(batch, targets=None), final_owners(rules, batch), rows)

    def __len__(self) -> int:
        return len(self.rows["ply"])

    @property
    def interest(self) -> Array:
        """How often each row should be drawn."""
        return np.where(abs(self.rows["value"]) > DECIDED, DECIDED_SHARE, 1)

    def draw(self, rate: float, random: np.random.Generator) -> list[Rows]:
        """Each row with this chance times its interest, in sets that have one shape of board."""
        rules, sends = self.rules, random.choice(symmetries(self.rules))
        rows = take_rows(self.rows, np.flatnonzero(random.random(len(self)) < rate * self.interest))
        games, plies, comes_from = rows.pop("game"), rows.pop("ply"), np.argsort(sends)
        moves = hash_table(rules)[sends[cell_table(rules)[self.games.moves]]]
        turned = replace(self.games, moves=moves)
        rows["planes"] = planes_at_plies(rules, turned, games, plies, hints=True)
        rows["policy"] = rows["policy"][:, comes_from]
        mover = (1 - 2 * (plies & 1)).astype(np.int8)
        rows["owners"] = self.owners[games][:, comes_from[:-1]] * mover[:, None]
        if not rules.teaching.transposed:
            return [rows]
        of_x, of_o = (take_rows(rows, np.flatnonzero(mover == sign)) for sign in (1, -1))
        cells = transposed_cells(rules.rows, rules.columns)
        of_o["planes"] = of_o["planes"].swapaxes(2, 3)
        of_o["policy"], of_o["owners"] = of_o["policy"][:, cells], of_o["owners"][:, cells[:-1]]
        return [of_x, of_o]


def _lambda_returns(batch: Batch, values: Array, final: Array) -> Array:
    """By move, for the mover: the search's value, blended with those after it (Sutton, 1988)."""
    returns, for_x = np.empty(len(batch.moves), np.float32), final.copy()
    for ply in reversed(range(batch.plies.max(initial=0))):
        games, mover = np.flatnonzero(batch.plies > ply), 1 - 2 * (ply & 1)
        at = batch.offsets[games] + ply
        for_x[games] += (1 - LAMBDA) * np.nan_to_num(mover * values[at] - for_x[games])
        returns[at] = mover * for_x[games]
    return returns

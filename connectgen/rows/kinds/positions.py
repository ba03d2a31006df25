"""Positions: a row for each move, with the board before it, as the side to move sees it."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.rows import Rows, take_rows
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import (
    final_owners,
    planes_at_plies,
    sides_at,
    signs_at,
    view_plies,
)
from connectgen.games.playing.states import states_at
from connectgen.players.judge import Judge
from connectgen.rows.counts import FILTERED, Counts
from connectgen.rows.kinds.interface import Kind
from connectgen.rows.labels import judged_labels, passes_filters, recorded_labels, right_answers
from connectgen.rows.picks import Picks, view_next

UNLABELLED = "rows that got no label"


class Positions(Kind):
    """Rows with a board, its legal moves, the move played and the outcome, and any label."""

    suffixes = ("npz", "parquet")

    def columns(self, picks: Picks, judge: Judge | None, counts: Counts) -> Rows:
        """Return the rows that got a label and pass the filters, or all if there is no label."""
        rows = self.played(picks)
        rows |= self._outcomes(picks, rows["outcome"])
        if not self.recipe.has_label:
            return rows
        labels, keep = self.labels(picks, rows["legal"], judge, counts)
        shown = ["value", "policy"]
        if "scores" in self.recipe.extras:
            shown += ["scores", "plies_left"]
        rows |= {name: labels[name] for name in shown if name in labels}
        return rows_where(rows, keep)

    def finished(self, rows: Rows) -> Rows:
        """Drop the column `state`, which served only to tell a position from its mirror images."""
        rows.pop("state", None)
        return rows

    def played(self, picks: Picks) -> Rows:
        """Return the columns that show each position, and what was played in it."""
        rules = self.rules
        recipe = self.recipe
        batch, games, plies = picks[:3]
        sides = sides_at(rules, batch, games, plies)
        view = view_plies(rules, batch, games, plies, self.recipe.for_imitation)
        rows = {
            "board": view.board,
            "legal": view.legal,
            "move": cell_table(rules).take(batch.moves.take(batch.offsets.take(games) + plies)),
            "outcome": batch.result.take(games) * (1 - 2 * sides),
            "game_id": batch.game_id.take(games),
            "ply": plies.astype(np.int16),
        }
        if self.recipe.for_imitation:
            rows["lines"] = view.lines
        if "planes" in self.recipe.extras:
            planes = planes_at_plies(rules, batch, games, plies)
            rows["planes"] = planes.reshape(*planes.shape[:2], rules.cells)
        if recipe.is_text or "side" in recipe.extras:
            rows["side"] = sides
            for name, default in rules.varying.items():  # such as the komi
                rows[name] = batch.option(name, default).take(games)
        needs_state = recipe.is_text or (recipe.augment and recipe.unique)
        if needs_state and (states := states_at(rules, batch, games, plies)) is not None:
            rows["state"] = states
        return rows

    def _outcomes(self, picks: Picks, outcome: Array) -> Rows:
        """Return the extra columns that tell what came of each position."""
        rules = self.rules
        extras = self.recipe.extras
        batch, games, plies = picks[:3]
        rows = {}
        if "margin" in extras:
            rows["margin"] = batch.margin.take(games) * signs_at(rules, batch, games, plies)
        if "ownership" in extras:
            owners = final_owners(rules, batch).take(games, axis=0)
            rows["ownership"] = owners * signs_at(rules, batch, games, plies)[:, None]
        if "next" in extras:
            done = plies + 1 == batch.plies.take(games)
            view, same_side = view_next(rules, batch, games, plies)
            rows["next_board"] = view.board
            rows["next_legal"] = view.legal
            rows["reward"] = np.where(done, outcome, 0).astype(np.float32)
            rows["done"] = done
            if not rules.alternates:
                rows["same_side"] = same_side
        return rows

    def labels(
        self, picks: Picks, legal: Array, judge: Judge | None, counts: Counts
    ) -> tuple[Rows, Array]:
        """Return the labels, and a mask of the rows to keep.

        `legal` is by row and cell. The labels have the right answers as `best`, if they are needed.
        """
        recipe = self.recipe
        if judge:
            labels = judged_labels(recipe, judge, picks, self.has_value, counts)
        else:
            labels = recorded_labels(self.rules, picks.batch, picks.games, picks.plies)
        keep = np.asarray(labels["policy"].any(axis=1))
        counts.leave_out(UNLABELLED, ~keep)
        if recipe.needs_answers:
            labels["best"] = right_answers(recipe, labels) & legal
            passes = passes_filters(recipe, labels, legal)
            counts.leave_out(FILTERED, keep & ~passes)
            keep &= passes
        return labels, keep


def rows_where(rows: Rows, keep: Array) -> Rows:
    """Return the rows for which `keep` is true, without a copy if that is all of them."""
    return rows if keep.all() else take_rows(rows, np.flatnonzero(keep))

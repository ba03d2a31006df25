"""Positions: a row for each move, with the board before it, as the side to move sees it."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.rows import Rows, take_rows
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import final_owners, planes_at_plies, view_plies
from connectgen.players.judge import Judge
from connectgen.rows.counts import FILTERED, Counts
from connectgen.rows.kinds.interface import Kind
from connectgen.rows.labels import judged_labels, passes_filters, recorded_labels, right_answers
from connectgen.rows.picks import Picks

UNLABELLED = "rows that got no label"


class Positions(Kind):
    """Rows with a board, its legal moves, the move played and the outcome, and any label."""

    suffixes = ("npz", "parquet")

    def columns(self, picks: Picks, judge: Judge | None, counts: Counts) -> Rows:
        """Return the rows that got a label and pass the filters, or all if there is no label."""
        rows = self.played(picks)
        if "side" in self.recipe.extras:
            rows |= self.sides(picks)
        rows |= self._outcomes(picks, rows["outcome"])
        if not self.recipe.has_label:
            return rows
        labels, keep = self.labels(picks, rows["legal"], judge, counts)
        shown = ["value", "policy"]
        if "scores" in self.recipe.extras:
            shown += ["scores", "plies_left"]
        rows |= {name: labels[name] for name in shown if name in labels}
        return rows_where(rows, keep)

    def played(self, picks: Picks) -> Rows:
        """Return the columns that show each position, and what was played in it."""
        rules = self.rules
        batch, games, plies = picks[:3]
        view = view_plies(rules, batch, games, plies, self.recipe.for_imitation)
        rows = {
            "board": view.board,
            "legal": view.legal,
            "move": cell_table(rules).take(batch.moves.take(batch.offsets.take(games) + plies)),
            "outcome": batch.result.take(games) * mover_signs(plies),
            "game_id": batch.game_id.take(games),
            "ply": plies.astype(np.int16),
        }
        if self.recipe.for_imitation:
            rows["lines"] = view.lines
        if "planes" in self.recipe.extras:
            planes = planes_at_plies(rules, batch, games, plies)
            rows["planes"] = planes.reshape(*planes.shape[:2], rules.cells)
        return rows

    def sides(self, picks: Picks) -> Rows:
        """Return the side to move, and the options that may differ by game, such as the komi."""
        rows = {"side": picks.plies.astype(np.int8) & 1}
        for name, default in self.rules.varying.items():
            rows[name] = picks.batch.option(name, default).take(picks.games)
        return rows

    def _outcomes(self, picks: Picks, outcome: Array) -> Rows:
        """Return the extra columns that tell what came of each position."""
        rules = self.rules
        extras = self.recipe.extras
        batch, games, plies = picks[:3]
        rows = {}
        if "margin" in extras:
            rows["margin"] = batch.margin.take(games) * mover_signs(plies)
        if "ownership" in extras:
            owners = final_owners(rules, batch).take(games, axis=0)
            rows["ownership"] = owners * mover_signs(plies)[:, None]
        if "next" in extras:
            done = plies + 1 == batch.plies.take(games)
            rows["next_board"], rows["next_legal"], _ = view_plies(rules, batch, games, plies + 1)
            rows["reward"] = np.where(done, outcome, 0).astype(np.float32)
            rows["done"] = done
        return rows

    def labels(
        self, picks: Picks, legal: Array, judge: Judge | None, counts: Counts
    ) -> tuple[Rows, Array]:
        """Return the labels, with the right answers as `best` if needed, and the rows to keep."""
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


def mover_signs(plies: Array) -> Array:
    """Return 1 for each ply that is X's, and -1 for each that is O's."""
    return 1 - 2 * (plies.astype(np.int8) & 1)


def rows_where(rows: Rows, keep: Array) -> Rows:
    """Return the rows for which `keep` is true, without a copy if that is all of them."""
    return rows if keep.all() else take_rows(rows, np.flatnonzero(keep))

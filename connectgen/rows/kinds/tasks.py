"""Tasks for a language model: positions that a file turns into a prompt and its completion."""

import numpy as np

from connectgen.core.rows import PADDING, Rows
from connectgen.datasets.formats.row_files import RowForm
from connectgen.datasets.formats.text.prompts import usual_template
from connectgen.datasets.formats.text.tasks import TaskLayout
from connectgen.players.judge import Judge
from connectgen.rows.counts import Counts
from connectgen.rows.kinds.positions import UNLABELLED, Positions, rows_where
from connectgen.rows.kinds.tokens import padded_cells
from connectgen.rows.labels import completions, depths, move_values
from connectgen.rows.picks import Picks


class Tasks(Positions):
    """Positions with the moves so far. With a label, `move` is its answer, not the move played."""

    suffixes = ("jsonl", "parquet")

    def columns(self, picks: Picks, judge: Judge | None, counts: Counts) -> Rows:
        """Return the tasks. An exact label adds how hard each is, and a line that solves it."""
        rows = self.played(picks)
        width = self.rules.max_plies
        history = padded_cells(self.rules, picks.batch, width).take(picks.games, axis=0)
        history[np.arange(width, dtype=np.int16) >= rows["ply"][:, None]] = PADDING
        rows["history"] = history
        if not self.recipe.has_label:
            return rows

        legal = rows["legal"]
        labels, keep = self.labels(picks, legal, judge, counts)
        rows["move"] = completions(labels)
        rows["best"] = labels["best"]
        rows["values"] = move_values(labels)
        if "plies_left" in labels:
            rows["plies_left"] = labels["plies_left"]
        if judge and judge.player.is_exact:
            rows["chance"] = labels["best"].sum(axis=1) / legal.sum(axis=1)
            if "plies_left" in labels:
                rows["depth"] = depths(labels, legal)
            first_moves = np.where(keep, rows["move"], PADDING)
            rows["solution"] = judge.solutions(picks.batch, picks.games, picks.plies, first_moves)
            unsolved = keep & (rows["solution"][:, 0] == PADDING)
            counts.leave_out(UNLABELLED, unsolved)
            keep &= ~unsolved
            counts.chances.update(np.sort(rows["chance"][keep]).tolist())
        return rows_where(rows, keep)

    def finished(self, rows: Rows) -> Rows:
        """Return the rows as they are, since the prompt needs their state."""
        return rows

    def form(self) -> RowForm:
        """Return the form that writes each row as text."""
        recipe = self.recipe
        template = recipe.template or usual_template(self.rules, recipe.question)
        return RowForm(tasks=TaskLayout(self.rules, template, recipe.kind == "chat"))

"""Tokens: a row for each game, with the labels that probing a sequence model needs."""

import numpy as np

from connectgen.core.batch import Array, Batch, frozen
from connectgen.core.rows import PADDING, Rows
from connectgen.datasets.formats.row_files import RowForm
from connectgen.games.playing.cells import cell_table, vocabulary
from connectgen.games.playing.replay import sides_at, signs_at, view_plies
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import unsigned
from connectgen.players.judge import Judge
from connectgen.rows.counts import Counts
from connectgen.rows.kinds.interface import Kind
from connectgen.rows.picks import Picks

VOCABULARY_PADDING = 0  # a vocabulary numbers its cells from 1


class Tokens(Kind):
    """Rows of a game's moves, padded to the longest possible game.

    A token is a cell's number, or else its number in a *vocabulary*. That numbers the cells which
    can be played, in games that play each at most once, and has no number for the pass.
    """

    suffixes = ("npz", "parquet")
    rows_a_game = 1

    def columns(self, picks: Picks, judge: Judge | None, counts: Counts) -> Rows:
        """Return the rows, with each token still as its cell."""
        recipe = self.recipe
        rules = self.rules
        batch = picks.batch.where(np.isin(np.arange(len(picks.batch)), picks.games))
        width = len(vocabulary(rules, recipe.vocab)) if recipe.vocab else rules.max_plies
        # The cell that gets no token: the pass, or else PADDING, which no move is.
        skipped = rules.cells if recipe.vocab else PADDING
        tokens = padded_cells(rules, batch, width, skipped)
        rows = {"tokens": tokens, "result": batch.result, "game_id": batch.game_id}
        if batch.opening is None and not recipe.extras:
            return rows

        is_token = cell_table(rules).take(batch.moves) != skipped
        if batch.opening is not None:  # the plies that no player chose; count their tokens
            tokens_before = np.r_[0, np.cumsum(is_token)]
            firsts = batch.offsets[:-1]
            in_opening = tokens_before[firsts + batch.opening] - tokens_before[firsts]
            rows["opening"] = in_opening.astype(np.int16)
        if recipe.extras:
            for name, column in self._labels(batch, is_token).items():
                filler = PADDING if name == "side" else 0
                rows[name] = np.full((*tokens.shape, *column.shape[1:]), filler, column.dtype)
                rows[name][tokens != PADDING] = column
        return rows

    def _labels(self, batch: Batch, is_token: Array) -> Rows:
        """Return the extra columns, with an entry for each move of the batch that is a token."""
        rules = self.rules
        extras = self.recipe.extras
        places = np.flatnonzero(is_token)
        games = np.searchsorted(batch.offsets, places, side="right") - 1
        plies = places - batch.offsets[games]

        def boards(plies: Array) -> Array:
            """Return the boards before these plies, with 1 for X."""
            seen: Array = view_plies(rules, batch, games, plies).board
            return seen * signs_at(rules, batch, games, plies)[:, None]

        labels = {}
        if "board" in extras:
            labels["boards"] = boards(plies + 1)
        if "legal" in extras:  # after a pass that is left out, the same side moves again
            next_is_token = np.r_[is_token, True][places + 1]
            skips_pass = ~next_is_token & (plies + 1 < batch.plies[games])
            labels["legal"] = view_plies(rules, batch, games, plies + 1 + skips_pass).legal
        if "side" in extras:
            labels["side"] = sides_at(rules, batch, games, plies)
        if "flips" in extras:
            other_cells = np.arange(rules.cells) != cell_table(rules)[batch.moves[places], None]
            after = labels["boards"] if "boards" in labels else boards(plies + 1)
            labels["flips"] = (boards(plies) != after) & other_cells
        return labels

    def finished(self, rows: Rows) -> Rows:
        """Put the vocabulary's numbers in place of cells, if there is one."""
        if not self.recipe.vocab:
            return rows
        cells = vocabulary(self.rules, self.recipe.vocab)
        # By cell, with two more entries: for the pass, and last for the padding, whose index is -1.
        token_of = np.zeros(self.rules.cells + 2, np.int16)
        token_of[cells] = 1 + np.arange(len(cells))
        rows["tokens"] = token_of.take(rows["tokens"])
        if "legal" in rows:
            # Any cell will do in the padding's place, which is then cleared.
            rows["legal"] = rows["legal"].take(np.r_[0, cells], axis=-1)
            rows["legal"][..., VOCABULARY_PADDING] = False
        return rows

    def form(self) -> RowForm:
        """Return the form that says which token is the padding."""
        return RowForm(VOCABULARY_PADDING if self.recipe.vocab else PADDING)


def padded_cells(rules: Rules, batch: Batch, width: int, skipped: int = PADDING) -> Array:
    """Return each game's moves as a padded row of cells, without the cell that is `skipped`."""
    cells = np.full((len(batch), width), PADDING, np.int16)
    _fill(frozen(batch.moves), frozen(batch.offsets), cell_table(rules), skipped, cells)
    return cells


@kernel
def _fill(moves: Array, offsets: Array, cell_of: Array, skipped: int, cells: Array) -> None:
    """Copy each game's moves to the start of its row in `cells`."""
    for game in range(len(cells)):
        count = 0
        for at in range(offsets[game], offsets[game + 1]):
            cell = cell_of[moves[unsigned(at)]]
            if cell != skipped:
                cells[game, unsigned(count)] = cell
                count += 1

"""A row of tokens for each game, with the labels that probing a sequence model needs."""

import numpy as np

from connectgen.core.batch import Array, Batch, frozen
from connectgen.core.rows import PADDING, Rows
from connectgen.engine.cells import cell_table, vocabulary
from connectgen.engine.replay import view_plies
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import unsigned
from connectgen.training.recipe import Recipe


def token_rows(recipe: Recipe, rules: Rules, batch: Batch) -> Rows:
    """As cells, in rows that are wide enough for any game. A vocabulary leaves the passes out."""
    width = len(vocabulary(rules, recipe.vocab)) if recipe.vocab else rules.max_plies
    skipped = rules.cells if recipe.vocab else PADDING
    tokens = padded_cells(rules, batch, width, skipped)
    rows = {"tokens": tokens, "result": batch.result, "game_id": batch.game_id}
    if batch.opening is None and not recipe.extras:
        return rows
    is_token = cell_table(rules).take(batch.moves) != skipped
    if batch.opening is not None:
        earlier, firsts = np.r_[0, np.cumsum(is_token)], batch.offsets[:-1]
        rows["opening"] = (earlier[firsts + batch.opening] - earlier[firsts]).astype(np.int16)
    if not recipe.extras:
        return rows
    for name, column in _labels(recipe, rules, batch, is_token).items():
        rows[name] = np.full((*tokens.shape, *column.shape[1:]), -(name == "side"), column.dtype)
        rows[name][tokens != PADDING] = column
    return rows


def _labels(recipe: Recipe, rules: Rules, batch: Batch, is_token: Array) -> Rows:
    """A row for each token of each game."""
    places, labels = np.flatnonzero(is_token), {}
    games = np.searchsorted(batch.offsets, places, side="right") - 1
    plies = places - batch.offsets[games]

    def boards(plies: Array) -> Array:
        """+1 for X."""
        seen: Array = view_plies(rules, batch, games, plies).board
        return seen * (1 - 2 * (plies & 1)).astype(np.int8)[:, None]

    if "board" in recipe.extras:
        labels["boards"] = boards(plies + 1)
    if "legal" in recipe.extras:  # after a pass that is left out, the same side moves again
        passes = ~np.r_[is_token, True][places + 1] & (plies + 1 < batch.plies[games])
        labels["legal"] = view_plies(rules, batch, games, plies + 1 + passes).legal
    if "side" in recipe.extras:
        labels["side"] = (plies & 1).astype(np.int8)
    if "flips" in recipe.extras:
        others = np.arange(rules.cells) != cell_table(rules)[batch.moves[places], None]
        after = labels["boards"] if "boards" in labels else boards(plies + 1)
        labels["flips"] = (boards(plies) != after) & others
    return labels


def in_vocabulary(rules: Rules, name: str, rows: Rows) -> Rows:
    """With tokens in place of cells. Token 0 is the padding, and never legal."""
    cells = vocabulary(rules, name)
    token_of = np.zeros(rules.cells + 2, np.int16)
    token_of[cells] = 1 + np.arange(len(cells))
    rows["tokens"] = token_of.take(rows["tokens"])
    if "legal" in rows:
        rows["legal"] = rows["legal"].take(np.r_[0, cells], axis=-1)
        rows["legal"][..., 0] = False
    return rows


def padded_cells(rules: Rules, batch: Batch, width: int, skipped: int = PADDING) -> Array:
    cells = np.full((len(batch), width), PADDING, np.int16)
    _fill(frozen(batch.moves), frozen(batch.offsets), cell_table(rules), skipped, cells)
    return cells


@kernel
def _fill(moves: Array, offsets: Array, cell_of: Array, skipped: int, cells: Array) -> None:
    for game in range(len(cells)):
        count = 0
        for at in range(offsets[game], offsets[game + 1]):
            cell = cell_of[moves[unsigned(at)]]
            if cell != skipped:
                cells[game, unsigned(count)] = cell
                count += 1

"""Choosing rows before they are made, so that nothing is labelled only to be dropped."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.analysis.fingerprints import game_fingerprints, position_fingerprints
from connectgen.core.batch import NO_RESULT, RESIGNED, UNSAID, Array, Batch
from connectgen.core.rows import rows_of_plies
from connectgen.games.playing.replay import replay, view_plies
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.rows.recipe import POSITIONS, WHOLE, Recipe


class Picks(NamedTuple):
    """Rows, each as a game of the batch and a ply. A row of tokens is a whole game."""

    batch: Batch
    games: Array
    plies: Array
    split: Array  # by row: 0 for training, and then each held-out set
    identities: Array  # for `unique`
    boards: Array  # fingerprints under symmetry, if the rows are split
    next_boards: Array  # the same for `next_board`, if they have that column
    left_out: Counter[str]  # by what they were, such as "games with no result"
    chances: Counter[float]  # the tasks that were made, by the chance that a guess is right

    def where(self, keep: Array | slice) -> "Picks":
        def kept(column: Array) -> Array:
            return column[keep] if len(column) else column

        return self._replace(
            games=kept(self.games),
            plies=kept(self.plies),
            split=kept(self.split),
            identities=kept(self.identities),
            boards=kept(self.boards),
            next_boards=kept(self.next_boards),
        )

    def boards_in(self, share: int) -> Array:
        """Return the fingerprints of all boards that a share's rows show, in either column."""
        columns = (self.boards, self.next_boards)
        return np.concatenate([each[self.split[: len(each)] == share] for each in columns])


def pick(recipe: Recipe, rules: Rules, batch: Batch, boards_from: int = 0) -> Picks:
    """Only the rows of share `boards_from` and later ones get fingerprints of their boards."""
    left_out: Counter[str] = Counter()
    batch = _usable(recipe, rules, batch, left_out)
    if recipe.kind == "tokens":
        games = np.arange(len(batch))
        plies = np.zeros(len(batch), np.int64)
    else:
        games, plies = _choose_plies(recipe, batch)
    if recipe.recorded and batch.targets:
        searched = np.diff(batch.targets.offsets)[batch.offsets[games] + plies] > 0
        left_out["rows whose move was made without a search"] += int((~searched).sum())
        games = games[searched]
        plies = plies[searched]
    parts = np.zeros(len(games), np.int64)
    if recipe.shares != WHOLE and recipe.split_by != "position":
        parts = _dealt(recipe, game_fingerprints(batch, rules))[games]
    if boards_from and not recipe.unique:
        identities = parts[:0]
        boards = np.zeros_like(parts)
        rows = parts >= boards_from
        boards[rows] = _fingerprints(recipe, rules, batch, games[rows], plies[rows])[1]
    else:
        identities, boards = _fingerprints(recipe, rules, batch, games, plies)
    if recipe.split_by == "position":
        parts = _dealt(recipe, boards)
    next_boards = boards[:0]
    if recipe.shares != WHOLE and "next" in recipe.extras:
        rows = parts >= boards_from
        view = view_plies(rules, batch, games[rows], plies[rows] + 1)
        next_boards = np.zeros_like(parts)
        next_boards[rows] = position_fingerprints(rules, view.board, symmetric=True)
    return Picks(batch, games, plies, parts, identities, boards, next_boards, left_out, Counter())


def _dealt(recipe: Recipe, fingerprints: Array) -> Array:
    """The share of the split that each falls into."""
    places = (fingerprints.view(np.uint64) >> np.uint64(11)) * 2.0**-53
    return np.searchsorted(np.cumsum(recipe.shares)[:-1] / sum(recipe.shares), places, "right")


def _usable(recipe: Recipe, rules: Rules, batch: Batch, left_out: Counter[str]) -> Batch:
    """The games that can fill every column truthfully."""

    def keep(games: Batch, which: Array, others: str) -> Batch:
        left_out[others] += int((~which).sum())
        return games.where(which)

    if not (recipe.for_imitation or recipe.is_text):
        batch = keep(batch, batch.result != NO_RESULT, "games with no result")
    if {"margin", "ownership"} & set(recipe.extras) and not batch.imported:
        played = replay(rules, batch)  # the text formats keep neither the end nor the margin
        batch = replace(batch, end=played.end, margin=rules.recount(played.margin, batch))
    if "ownership" in recipe.extras:
        counted = (batch.end > UNSAID) & (batch.end < RESIGNED)
        batch = keep(batch, counted, "games that were not played out to a count of the board")
    if "margin" in recipe.extras:
        batch = keep(batch, ~np.isnan(batch.margin), "games with no margin")
    return batch


def _choose_plies(recipe: Recipe, batch: Batch) -> tuple[Array, Array]:
    """Set-up stones are never rows, whatever `min_ply` says."""
    plies = batch.plies.astype(np.int64)
    low = batch.setup_plies.astype(np.int64)
    if recipe.min_ply is not None:
        low = np.maximum(low, recipe.min_ply)
    elif recipe.kind in POSITIONS:
        low = batch.opening_plies.astype(np.int64)
    high = plies if recipe.max_ply is None else np.minimum(plies, recipe.max_ply + 1)
    wanted = np.clip(high - low, 0, recipe.sample)
    games, chosen = rows_of_plies(low, wanted)
    if recipe.sample:
        streams = rng.streams_for(recipe.seed, rng.SAMPLING, batch.game_id)
        _sample_plies(low, high, wanted, streams, chosen)
    return games, chosen


@kernel
def _sample_plies(low: Array, high: Array, wanted: Array, streams: Array, plies: Array) -> None:
    """Selection sampling: a uniform subset of each game's plies, in order."""
    row = 0
    for game in range(len(wanted)):
        left = wanted[game]
        for ply in range(low[game], high[game]):
            if left == high[game] - ply or rng.below(streams[game], high[game] - ply) < left:
                plies[row] = ply
                row = row + 1
                left = left - 1


def _fingerprints(
    recipe: Recipe, rules: Rules, batch: Batch, games: Array, plies: Array
) -> tuple[Array, Array]:
    """Each row's identity for `unique`, which includes its legal moves, and its bare board's.

    Splits use the bare board, which can only keep more rows apart than need be.
    """
    identities = boards = np.empty(0, np.int64)
    symmetric = recipe.symmetry or recipe.augment  # augmenting would turn images into repeats
    if recipe.kind == "tokens":
        if recipe.unique:
            identities = game_fingerprints(batch, rules if symmetric else None)
    elif recipe.unique or (recipe.shares != WHOLE and not recipe.for_imitation):
        view = view_plies(rules, batch, games, plies + (recipe.kind == "features"))
        boards = position_fingerprints(rules, view.board, symmetric=True)
        if recipe.unique:
            identities = position_fingerprints(
                rules, cell_states(view.board, view.legal), symmetric
            )
            if not rules.sides_alike:
                identities ^= plies & 1
    return identities, boards


def cell_states(board: Array, legal: Array) -> Array:
    states: Array = board + 2 * legal[:, :-1].view(np.int8)
    return states

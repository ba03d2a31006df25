"""Choosing rows before they are made, so that nothing is labelled only to be dropped.

A pick is a game and a ply in it. Fingerprints, which are 64-bit hashes of a board or a game, tell
which picks are repeats, and which share of a split each belongs to.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.analysis.fingerprints import game_fingerprints, position_fingerprints
from connectgen.core.batch import NO_RESULT, RESIGNED, UNSAID, Array, Batch
from connectgen.core.rows import rows_of_plies
from connectgen.games.playing.positions import View
from connectgen.games.playing.replay import replay, sides_at, view_plies
from connectgen.games.playing.states import states_at
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.rows.counts import Counts
from connectgen.rows.recipe import POSITIONS, Recipe

NO_FINGERPRINTS = np.empty(0, np.int64)
_FLOAT_BITS = 53  # that a float64 holds exactly


class Picks(NamedTuple):
    """The rows to make of a batch. Each array has an entry for every row, or else is empty."""

    batch: Batch
    games: Array  # places in the batch
    plies: Array  # all 0 for tokens, where a row is a whole game
    split: Array  # the share: 0 for training, and then each held-out one
    identities: Array  # fingerprints that are equal for repeats, if the rows are to be unique
    boards: Array  # fingerprints under symmetry, if the rows are split
    next_boards: Array  # the same for `next_board`, if they have that column
    counts: Counts  # of the whole batch

    def where(self, keep: Array | slice) -> "Picks":
        """Return some of the rows."""

        def kept(column: Array) -> Array:
            """Return a column's entries for those rows, if it has any."""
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
        """Return the fingerprints of a share's rows, from both `boards` and `next_boards`."""
        columns = (self.boards, self.next_boards)
        return np.concatenate([each[self.split[: len(each)] == share] for each in columns])


def pick(recipe: Recipe, rules: Rules, batch: Batch, boards_from: int = 0) -> Picks:
    """Choose a batch's rows, and deal them into shares.

    To save time, only the rows of share `boards_from` and later ones need get their `boards`. A
    split by position needs them all, so it must leave that at 0.
    """
    counts = Counts(len(batch))
    batch = _usable(recipe, rules, batch, counts)
    games, plies = _choose_rows(recipe, batch)
    if recipe.recorded and batch.targets:  # the labels are the searches stored with the games
        searched = np.diff(batch.targets.offsets)[batch.offsets[games] + plies] > 0
        counts.leave_out("rows whose move was made without a search", ~searched)
        games = games[searched]
        plies = plies[searched]

    split = np.zeros(len(games), np.int64)
    if recipe.is_split and recipe.split_by != "position":
        split = _shares_of(recipe, game_fingerprints(batch, rules))[games]
    if boards_from and not recipe.unique:
        identities = NO_FINGERPRINTS
        boards = np.zeros_like(split)
        rows = split >= boards_from
        _, boards[rows] = _fingerprints(recipe, rules, batch, games[rows], plies[rows])
    else:
        identities, boards = _fingerprints(recipe, rules, batch, games, plies)
    if recipe.split_by == "position":
        split = _shares_of(recipe, boards)

    next_boards = NO_FINGERPRINTS
    if recipe.is_split and "next" in recipe.extras:
        rows = split >= boards_from
        view, _ = view_next(rules, batch, games[rows], plies[rows])
        states = states_at(rules, batch, games[rows], plies[rows] + 1)
        next_boards = np.zeros_like(split)
        next_boards[rows] = position_fingerprints(rules, view.board, symmetric=True, states=states)
    return Picks(batch, games, plies, split, identities, boards, next_boards, counts)


def view_next(rules: Rules, batch: Batch, games: Array, plies: Array) -> tuple[View, Array]:
    """Return the positions after these plies, and a mask of those where the same side moves again.

    Nobody goes on after a game's last ply, so that board is always as the opponent sees it.
    """
    view = view_plies(rules, batch, games, plies + 1)
    same_side = sides_at(rules, batch, games, plies) == sides_at(rules, batch, games, plies + 1)
    if not rules.alternates:
        ends_in_turn = same_side & (plies + 1 == batch.plies[games])
        view.board[ends_in_turn] *= -1
        same_side &= ~ends_in_turn
    return view, same_side


def _shares_of(recipe: Recipe, fingerprints: Array) -> Array:
    """Return the share that each fingerprint falls into, when it is read as a fraction of one."""
    top_bits = fingerprints.view(np.uint64) >> np.uint64(64 - _FLOAT_BITS)
    boundaries = np.cumsum(recipe.shares)[:-1] / sum(recipe.shares)
    return np.searchsorted(boundaries, top_bits * 2.0**-_FLOAT_BITS, "right")


def _usable(recipe: Recipe, rules: Rules, batch: Batch, counts: Counts) -> Batch:
    """Return the games that can fill every column truthfully, and count the others."""

    def without(games: Batch, what: str, which: Array) -> Batch:
        """Leave out some games."""
        counts.leave_out(what, which)
        return games.where(~which)

    if not (recipe.for_imitation or recipe.is_text):
        batch = without(batch, "games with no result", batch.result == NO_RESULT)
    if {"margin", "ownership"} & set(recipe.extras) and not batch.imported:
        played = replay(rules, batch)  # the text formats keep neither the end nor the margin
        batch = replace(batch, end=played.end, margin=rules.recount(played.margin, batch))
    if "ownership" in recipe.extras:
        # The codes of the endings that the rules themselves reach lie between these two.
        uncounted = (batch.end <= UNSAID) | (batch.end >= RESIGNED)
        batch = without(batch, "games that were not played out to a count of the board", uncounted)
    if "margin" in recipe.extras:
        batch = without(batch, "games with no margin", np.isnan(batch.margin))
    return batch


def _choose_rows(recipe: Recipe, batch: Batch) -> tuple[Array, Array]:
    """Return each row's game and ply.

    Set-up stones, such as a handicap, are never rows. The random opening is left out too, unless
    `min_ply` asks for it.
    """
    if recipe.kind == "tokens":
        return np.arange(len(batch)), np.zeros(len(batch), np.int64)
    low = batch.setup_plies.astype(np.int64)
    if recipe.min_ply is not None:
        low = np.maximum(low, recipe.min_ply)
    elif recipe.kind in POSITIONS:
        low = batch.opening_plies.astype(np.int64)
    high = batch.plies.astype(np.int64)
    if recipe.max_ply is not None:
        high = np.minimum(high, recipe.max_ply + 1)
    wanted = np.clip(high - low, 0, recipe.sample)
    games, plies = rows_of_plies(low, wanted)
    if recipe.sample:
        streams = rng.streams_for(recipe.seed, rng.SAMPLING, batch.game_id)
        _sample_plies(low, high, wanted, streams, plies)
    return games, plies


@kernel
def _sample_plies(low: Array, high: Array, wanted: Array, streams: Array, plies: Array) -> None:
    """Fill `plies` with a uniform sample of each game's plies from `low` up to `high`, in order.

    This is selection sampling (Knuth's Algorithm S).
    """
    row = 0
    for game in range(len(wanted)):
        left = wanted[game]
        for ply in range(low[game], high[game]):
            candidates = high[game] - ply
            if left == candidates or rng.below(streams[game], candidates) < left:
                plies[row] = ply
                row += 1
                left -= 1


def _fingerprints(
    recipe: Recipe, rules: Rules, batch: Batch, games: Array, plies: Array
) -> tuple[Array, Array]:
    """Return the rows' `identities` and `boards`, each only if the recipe needs it.

    An identity includes the legal moves. A split uses only the board and the game's *state*, which
    is what the board does not show. So it may take two positions for one, which leaks nothing.
    """
    identities = NO_FINGERPRINTS
    boards = NO_FINGERPRINTS
    symmetric = recipe.symmetry or recipe.augment  # which would make mirror images repeats
    if recipe.kind == "tokens":
        if recipe.unique:
            identities = game_fingerprints(batch, rules if symmetric else None)
    elif recipe.unique or (recipe.is_split and not recipe.for_imitation):
        shown = plies + 1 if recipe.kind == "features" else plies  # features show the move made
        view = view_plies(rules, batch, games, shown)
        states = states_at(rules, batch, games, shown)
        boards = position_fingerprints(rules, view.board, symmetric=True, states=states)
        if recipe.unique:
            # An empty cell that is legal becomes 2. The last column, for the pass, is left out.
            legal = view.legal[:, :-1].view(np.int8)
            cells = view.board + 2 * legal
            if not rules.alternates:  # a legal enemy piece becomes 4, as 1 is an own piece
                cells += 3 * legal * (view.board < 0)
            identities = position_fingerprints(rules, cells, symmetric, states)
            if states is not None or not rules.sides_alike:  # then it matters who is to move
                identities ^= sides_at(rules, batch, games, plies)
    return identities, boards

"""A row's label, its right answers, and the filters that judge a row by those.

A label is what a player thinks of a position, or what the search that played it recorded. Labels
travel as `Rows`. They have a `policy` by cell, and some of: the `value` for the side to move, the
player's own `choice`, and by cell the `scores`, the `plies_left` and the right answers, `best`.
"""

import numpy as np

from connectgen.core.batch import Array, Batch, Targets
from connectgen.core.errors import RunError
from connectgen.core.rows import Rows
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.positions import RESIGN
from connectgen.games.spec import Rules
from connectgen.players.interface import POLICY, SCORES, best_moves
from connectgen.players.judge import Judge
from connectgen.rows.counts import RESIGNED_ROWS, UNVALUED, Counts
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import Recipe


def recorded_labels(rules: Rules, batch: Batch, games: Array, plies: Array) -> Rows:
    """Return the value and the policy that were stored with each of these plies."""
    targets = (batch.targets or Targets.none(0)).take(batch.offsets[games] + plies)
    rows = np.repeat(np.arange(len(games)), np.diff(targets.offsets))
    cells = cell_table(rules)[targets.moves]
    policy = np.zeros((len(games), rules.cells + 1), np.float32)
    policy[rows, cells] = targets.weights
    return {"value": targets.value, "policy": policy}


def judged_labels(recipe: Recipe, judge: Judge, picks: Picks, valued: bool, counts: Counts) -> Rows:
    """Return the judge's labels. A row that it could not judge has a policy of zeros.

    `valued` says whether the labels have a `value`, which was settled before the first row.
    """
    player = judge.player
    asked = "scores" in recipe.extras or (recipe.needs_answers and player.has_scores)
    detail = SCORES if asked else POLICY
    found = judge.plies(picks.batch, picks.games, picks.plies, detail)
    resigned = found.move == RESIGN
    has_value = ~np.isnan(found.value)
    counts.leave_out(RESIGNED_ROWS, resigned)
    if valued and not recipe.is_text:
        counts.leave_out(UNVALUED, ~has_value & found.policy.any(axis=1))
    elif not valued and (has_value & ~resigned).any():
        raise RunError(
            f"{player.spec.label} gave no value when it was first tried, so there is no column "
            "for the one that it gives now: have it give a value for the empty board too"
        )
    labels = {"policy": found.policy, "choice": np.where(resigned, 0, found.move)}
    if valued:
        labels["value"] = found.value
    if detail == SCORES:
        labels["scores"] = found.scores
        if player.spec.counts_plies:
            labels["plies_left"] = found.plies_by_move
    return labels


def move_values(labels: Rows) -> Array:
    """Return what ranks the moves: their scores or, from a label that has none, its policy."""
    return labels.get("scores", labels["policy"])


def right_answers(recipe: Recipe, labels: Rows) -> Array:
    """Return a mask of the right moves, by row and cell: those that the label ranks highest.

    An exact label scores all wins alike, so a slow win is right too, unless `win_in` is given.
    """
    best = best_moves(move_values(labels))
    if recipe.win_in:
        best &= labels["plies_left"] == _fastest(best, labels["plies_left"])[:, None]
    return best


def passes_filters(recipe: Recipe, labels: Rows, legal: Array) -> Array:
    """Return which rows the recipe's filters keep."""
    best = labels["best"]
    right = best.sum(axis=1)
    moves = legal.sum(axis=1)
    keep = np.ones(len(best), np.bool_)
    if recipe.decisive or recipe.only_move or recipe.win_in:
        keep &= right < moves
    if recipe.only_move:
        keep &= right == 1
    if recipe.win_in:
        keep &= (labels["value"] > 0) & (_fastest(best, labels["plies_left"]) == recipe.win_in)
    if recipe.depth:
        depth = depths(labels, legal)
        keep &= (recipe.depth.low <= depth) & (depth <= recipe.depth.high)
    if recipe.max_chance:
        keep &= right / np.maximum(moves, 1) <= recipe.max_chance
    return keep


def depths(labels: Rows, legal: Array) -> Array:
    """Return the plies that must be seen to be sure of each answer, or 0 if every move is right.

    A win is certain once the fastest is seen, and a draw once the slowest loss is ruled out.
    """
    best = labels["best"]
    wrong = legal & ~best
    plies_left = labels["plies_left"]
    slowest_loss = plies_left.max(axis=1, where=wrong, initial=0)
    depth = np.where(labels["value"] > 0, _fastest(best, plies_left), slowest_loss)
    return np.where(wrong.any(axis=1), depth, np.int16(0))


def _fastest(best: Array, plies_left: Array) -> Array:
    """Return, for each row, the fewest plies to the end after any of its right moves."""
    fewest: Array = plies_left.min(axis=1, where=best, initial=np.iinfo(np.int16).max)
    return fewest


def completions(labels: Rows) -> Array:
    """Return each task's answer: the label's own move if that is right, or the first that is."""
    best = labels["best"]
    chosen = labels.get("choice", labels["policy"].argmax(axis=1))
    is_right = best[np.arange(len(best)), chosen]
    return np.where(is_right, chosen, best.argmax(axis=1)).astype(np.int16)

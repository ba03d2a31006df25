"""A row's label, from a player or from the recorded search; its right answers; and the filters."""

import numpy as np

from connectgen.core.batch import Array, Batch, Targets
from connectgen.core.errors import RunError
from connectgen.core.rows import Rows
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.positions import RESIGN
from connectgen.games.spec import Rules
from connectgen.players.interface import POLICY, SCORES, best_moves
from connectgen.players.judge import Judge
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import Recipe

UNVALUED = "rows have the value NaN, since the label gave none there"
RESIGNED_ROWS = "rows have an even policy, since the label resigned there"


def recorded_labels(rules: Rules, batch: Batch, games: Array, plies: Array) -> Rows:
    targets = (batch.targets or Targets.none(0)).take(batch.offsets[games] + plies)
    rows = np.repeat(np.arange(len(games)), np.diff(targets.offsets))
    cells = cell_table(rules)[targets.moves]
    policy = np.zeros((len(games), rules.cells + 1), np.float32)
    policy[rows, cells] = targets.weights
    return {"value": targets.value, "policy": policy}


def judged_labels(recipe: Recipe, judge: Judge, picks: Picks, valued: bool) -> Rows:
    """A row that the player could not judge has a policy of zeros.

    `valued` says whether the rows have a `value` column, which was settled before the first.
    """
    player = judge.player
    asked = "scores" in recipe.extras or (recipe.needs_answers and player.has_scores)
    detail = SCORES if asked else POLICY
    found = judge.plies(picks.batch, picks.games, picks.plies, detail)
    resigned = found.move == RESIGN
    has_value = ~np.isnan(found.value)
    picks.left_out[RESIGNED_ROWS] += int(resigned.sum())
    if valued and not recipe.is_text:
        picks.left_out[UNVALUED] += int((~has_value & found.policy.any(axis=1)).sum())
    elif not valued and (has_value & ~resigned).any():
        raise RunError(
            f"{player.spec.label} gave no value when it was first tried, so there is no column "
            "for the one that it gives now: have it give a value for the empty board too"
        )
    labels = {"value": found.value} if valued else {}
    labels |= {"policy": found.policy, "choice": np.where(resigned, 0, found.move)}
    if detail == SCORES:
        labels["scores"] = found.scores
        if player.spec.counts_plies:
            labels["plies_left"] = found.plies_by_move
    return labels


FILTERED = "rows that the filters do not keep"


def move_values(labels: Rows) -> Array:
    """A label that scores no moves has only its policy to rank them by."""
    return labels.get("scores", labels["policy"])


def right_answers(recipe: Recipe, labels: Rows) -> Array:
    """By cell. An exact label scores all wins alike, so a slower win is right too."""
    best = best_moves(move_values(labels))
    if recipe.win_in:
        best &= labels["plies_left"] == _fastest(best, labels["plies_left"])[:, None]
    return best


def wanted(recipe: Recipe, labels: Rows, legal: Array, best: Array) -> Array:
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
        depth = depths(labels, legal, best)
        keep &= (recipe.depth.low <= depth) & (depth <= recipe.depth.high)
    if recipe.max_chance:
        keep &= right / np.maximum(moves, 1) <= recipe.max_chance
    return keep


def depths(labels: Rows, legal: Array, best: Array) -> Array:
    """The plies that must be seen to be sure of the answer, or 0 if every move is right.

    A win is certain once the fastest is seen, and a draw once the slowest loss is ruled out.
    """
    wrong = legal & ~best
    plies_left = labels["plies_left"]
    slowest_loss = plies_left.max(axis=1, where=wrong, initial=0)
    depth = np.where(labels["value"] > 0, _fastest(best, plies_left), slowest_loss)
    return np.where(wrong.any(axis=1), depth, np.int16(0))


def _fastest(best: Array, plies_left: Array) -> Array:
    fewest: Array = plies_left.min(axis=1, where=best, initial=np.iinfo(np.int16).max)
    return fewest


def completions(labels: Rows, best: Array) -> Array:
    """The label's own move, whose ties are broken at random, wherever it is a right answer."""
    chosen = labels.get("choice", labels["policy"].argmax(axis=1))
    is_right = best[np.arange(len(best)), chosen]
    return np.where(is_right, chosen, best.argmax(axis=1)).astype(np.int16)

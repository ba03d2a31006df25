"""A labelled position's right answers, and the filters that keep the rows worth asking about."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.rows import Rows
from connectgen.players.interface import best_moves
from connectgen.training.recipe import Recipe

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
    right, moves = best.sum(axis=1), legal.sum(axis=1)
    keep = np.ones(len(best), np.bool_)
    if recipe.decisive or recipe.only_move:
        keep &= right < moves
    if recipe.only_move:
        keep &= right == 1
    if recipe.win_in:
        keep &= (labels["value"] > 0) & (_fastest(best, labels["plies_left"]) == recipe.win_in)
    return keep


def _fastest(best: Array, plies_left: Array) -> Array:
    fewest: Array = plies_left.min(axis=1, where=best, initial=np.iinfo(np.int16).max)
    return fewest


def completions(labels: Rows, best: Array) -> Array:
    """The label's own move, whose ties are broken at random, wherever it is a right answer."""
    chosen = labels.get("choice", labels["policy"].argmax(axis=1))
    is_right = best[np.arange(len(best)), chosen]
    return np.where(is_right, chosen, best.argmax(axis=1)).astype(np.int16)

"""Making a player's move and its scores agree, where the two come from different searches.

A person who is shown both expects the chosen move to have the best score. A value or a score of
exactly 1 or -1 is a *proof*.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.playing.positions import RESIGN
from connectgen.players.interface import Player, Verdicts, best_moves

# The search that chooses a move is deeper than those that score each one. A smaller lead in the
# scores is mostly their noise: in Go, always taking the best score loses most games.
CLEAR_LEAD = 0.25


def reconcile(player: Player, found: Verdicts) -> None:
    """Change verdicts that have scores, in place, so that no move scores more than the chosen one.

    A player with noise is left alone, since it strays from its best move on purpose.
    """
    if not player.scores_apart or player.spec.has_noise:
        return
    rows = np.flatnonzero(found.move != RESIGN)
    if player.scores_are_values:
        _reconcile_values(found, rows)
    else:
        _take_best(found, rows)


def _take_best(found: Verdicts, rows: Array) -> None:
    """Choose the move with the best score in these rows, unless the chosen one ties with it."""
    best = best_moves(found.scores)
    outscored = rows[~best[rows, found.move[rows]]]
    found.move[outscored] = best[outscored].argmax(axis=1)


def _reconcile_values(found: Verdicts, rows: Array) -> None:
    """Make the move and the scores agree, where each score is its move's value."""
    # 1. A proof or a clear lead in the scores overrules the move.
    _score_proofs(found, rows)
    chosen = found.scores[rows, found.move[rows]]
    best = np.nanmax(found.scores[rows], axis=1)
    is_proven_worse = (best > chosen) & ((best == 1) | (chosen == -1))
    is_overruled = is_proven_worse | (best > chosen + CLEAR_LEAD)
    _take_best(found, rows[is_overruled])

    # 2. Otherwise the move stands, and its score caps the others.
    chosen = found.scores[rows, found.move[rows]]
    found.scores[rows] = np.minimum(found.scores[rows], chosen[:, None])

    # 3. The position takes the move's score as its value, unless the two nearly agree already.
    is_far = abs(found.value[rows] - chosen) > CLEAR_LEAD
    revalued = rows[is_overruled | is_far | (abs(chosen) == 1)]
    found.value[revalued] = found.scores[revalued, found.move[revalued]]
    found.plies_left[revalued] = found.plies_by_move[revalued, found.move[revalued]]


def _score_proofs(found: Verdicts, rows: Array) -> None:
    """Copy any proven win or loss into the scores, whose shallower searches may have missed it."""
    proven = rows[abs(found.value[rows]) == 1]
    found.scores[proven, found.move[proven]] = found.value[proven]
    found.plies_by_move[proven, found.move[proven]] = found.plies_left[proven]
    is_lost = found.value == -1
    found.scores[is_lost[:, None] & ~np.isnan(found.scores)] = -1

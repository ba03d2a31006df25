"""The labels that a player gives to rows."""

import numpy as np
from helpers import joined

import connectgen


def test_scores_mark_every_winning_move():
    rows = joined(
        connectgen.positions(
            game="connect4",
            games=30,
            player=3,
            opening=6,
            seed=1,
            min_ply=14,
            label="perfect",
            extra=["scores", "next"],
        )
    )
    assert (np.isnan(rows["scores"]) == ~rows["legal"]).all()
    assert rows["plies_left"].dtype == np.int16
    assert ((rows["scores"] == 1) & (rows["policy"] == 0)).any()
    at = np.arange(len(rows["move"])), rows["move"]
    score = rows["scores"][at]
    plies = rows["plies_left"][at]
    goes_on = np.flatnonzero(~rows["done"])
    assert (score[goes_on] == -rows["value"][goes_on + 1]).all()
    assert (plies[score == 0] == 0).all()
    best = rows["plies_left"][at[0], rows["policy"].argmax(axis=1)]
    assert (plies[goes_on] == (best[goes_on + 1] + 1) * (score[goes_on] != 0)).all()
    assert (plies[rows["reward"] == 1] == 1).all()

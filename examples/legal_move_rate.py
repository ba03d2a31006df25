"""Othello-GPT's measure (Li and others, 2023): how often a model's top prediction is a legal move.

Each prediction follows a legal beginning, so one slip does not spoil the rest of its game. The
model here only counts which token follows which at each ply: put your own in `predict`.

Usage: python legal_move_rate.py othello.train.npz
"""

import sys

import numpy as np

import connectgen

training = np.load(sys.argv[1])["tokens"][:1_000_000]
plies, counts = np.arange(59), np.zeros((59, 61, 61), np.int32)
np.add.at(counts, (plies, training[:, :-1], training[:, 1:]), 1)


def predict(tokens):
    """The likeliest token after each of these."""
    return counts[plies, tokens].argmax(axis=-1)


fresh = {"game": "othello", "player": 1, "games": 4000, "seed": 2}
(rows,) = connectgen.tokens(**fresh, vocab="othello-gpt", extra=["legal"])
legal = rows["legal"][:, :-1]  # by game, token and the token that may follow it
is_legal = np.take_along_axis(legal, predict(rows["tokens"][:, :-1])[..., None], axis=-1)[..., 0]
print(f"Legal predictions: {is_legal[legal.any(axis=-1)].mean():.2%}")

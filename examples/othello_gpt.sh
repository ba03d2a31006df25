#!/bin/sh
# From nothing to a data set like Othello-GPT's (Li and others, 2023): 20 million random games, as
# rows of 60 tokens. Give another number of games to try it first: sh othello_gpt.sh 100k
#
# It differs from the published set in two ways:
# - The games are drawn in the same way, uniformly among the legal moves, but they are other games.
# - A game's part follows from a hash of its moves under symmetry, so no test game is in training,
#   even as a repeat or a mirror image.
#
# For linear probes, add --with board,side,flips to the export, and write .parquet or fewer games.
set -e
connectgen generate othello -p 1 -n "${1:-20M}" --seed 1 -o othello.parquet
connectgen export othello.parquet --as tokens --vocab othello-gpt --split 90,5,5 -o othello.npz
python "$(dirname "$0")/legal_move_rate.py" othello.train.npz

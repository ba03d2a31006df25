"""The searches that suit every game.

- `negamax.py` is the alpha-beta search. `alphabeta.py` runs it to a fixed depth, and `perfect.py`
  to the end of the game.
- `mcts.py` is Monte-Carlo tree search with playouts.
- `gumbel.py` is the tree search that a network guides. It keeps its trees in `forest.py`,
  chooses the moves to simulate by `gumbel_selection.py`, and proves results by `gumbel_proofs.py`.
"""

"""The player `master`, which plays by learned patterns or by a network.

- `player.py` is the player with patterns, whose weights come from `train patterns`.
- `deepening.py` is the root of its search, and `search.py` is all that lies below the root.
- `lead_solver.py` lends its endgame solver to `perfect:margin=true`.
- `network.py` is the player with a network from `train net`, as in Go and Hex.
- `shipped/` holds the weights and networks that come with connectgen.
"""

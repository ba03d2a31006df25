"""The players: everything that chooses a move or judges a position.

From a name to a player:

- `spec.py` has the table of players, and reads `name:key=value` with the help of `keys.py`.
- `identity.py` pins the files and the edition that make a player the same on every machine.
- `registry.py` builds a `Player`, whose contract is in `interface.py`.
- `judge.py` asks one about positions, and `agreement.py` makes its move agree with its scores.

The players themselves:

- `skill.py` has skills 1 to 5, and `epsilon.py` mixes random moves into any player.
- `search/` has the searches that suit every game, and `master/` the strongest player.
- `net.py` searches with a network, which it asks through `evaluators.py` and `onnx_file.py`.
  `answer_cache.py` remembers what it said.
- `classic.py` plays a Q-table or an MLP, from the files of `model_file.py`.
- `python.py` calls the user's function, and `outside/` runs other people's engines.
"""

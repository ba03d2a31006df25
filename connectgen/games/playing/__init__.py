"""What plays any game, through the methods of its engine.

- `positions.py` holds many positions at once, and `playthrough.py` follows one game from Python,
  with the quick kernels of `actions.py`.
- `replay.py` plays recorded games again, and `stepping.py` plays moves that come from outside.
- `lines.py` reads positions from text, with `cutting.py` for moves and `boards.py` for boards.
  `counting.py` notices text that counts from the wrong number.
- `planes.py` shows a position to a network, and `cells.py` has tables that renumber moves.
- `redrawing.py` avoids the random openings that would end a game.
"""

"""The base classes of `Rules`, one for each subject on which a game may have something to say.

Every member has a safe default. A game replaces one by defining it in its own subclass of `Rules`,
and never needs to import these classes. No numba or numpy is imported here.

- `grid.py`: the game's name and its board. The other classes all build on it.
- `options.py`: what users may set, and what may differ between the games of one dataset.
- `notation.py`: the names of moves.
- `drawing.py`: how the board is pictured.
- `explaining.py`: the words for prompts and error messages.
- `strategy.py`: what the built-in players can use, and faster code for playing and solving.
- `teaching.py`: what models are shown and trained on.
- `formats.py`: other people's file formats, such as SGF.
- `engines.py`: the protocols of outside engines.
"""

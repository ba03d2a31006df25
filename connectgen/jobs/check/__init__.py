"""Trying a game's engine against its own plain rules, `is_legal` and `play`.

`games/checking.py` starts `process.py`, which runs `check` from `engine.py` and watches for a hang.
That plays random games, has `position.py` examine each position, and then has `shortcuts.py` try
the game's faster loops. `trail.py` keeps track of which method is running, and words the errors.
"""

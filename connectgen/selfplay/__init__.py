"""Self-play: from settings and game numbers to batches of games.

- `settings.py` holds all that decides which games are played.
- `openings.py` settles how they begin: by `default_opening.py`, or from `given_openings.py`.
- `driver.py` plays a range of games, in one of two loops: `skill_games.py` for skills alone, and
  `stepwise.py` for any players, after `opener.py` has played the openings.
- `chunks.py` shares the games among workers, once `warming.py` has compiled what they need.
  `parts.py` does the same for a folder.
- `standings.py` keeps the score of a match, and `advice.py` warns of games that repeat.
"""

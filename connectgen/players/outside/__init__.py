"""Other people's engines as players.

`process.py` runs an engine as a child process, and `player.py` has what all protocols share.
`gtp.py`, `gomocup.py` and `program.py` each speak one protocol. `katago.py` reads the analysis that
KataGo adds to GTP.
"""

"""What can be learned from games, whoever played them.

- `statistics.py` counts results. It uses `variety.py` for how varied the positions are, and
  `distinct.py` for how many games are, both by the hashes of `fingerprints.py`.
- `captions.py` puts into words who played, and `plot.py` draws the statistics.
- `comparison.py` is the table of results under several rules, which `plot.py` draws too.
- `faults.py` checks recorded games against the rules.
- `sprt.py` is the sequential test that can end a match early.
- `picture.py` draws a position as an image, and `diagram.py` as text.
"""

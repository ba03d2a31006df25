"""The names of the ways in which games end. Positions and batches hold a code, and files its name.

A game's `spec.py` imports this, so it needs no numpy. The shared codes are in `core.batch`.
"""

# Code 0 has no name. Those from ON_TRUST up rest on the word of a player or a record, and the gap
# below them is for games' own endings.
ON_TRUST = 32
END_NAMES: list[str | None] = [None, "line", "full", "passes", "cap", "blocked"]
END_NAMES += [None] * (ON_TRUST - len(END_NAMES))
END_NAMES += "resign", "counted", "time", "forfeit", "unfinished"


def new_ending(name: str) -> int:
    """Return the code for a game's own way to end. Call it at the top of the game's `spec.py`.

    The registry loads every spec, in a fixed order, before anything else of a game can be imported.
    So all processes agree on the codes, and know every name before they read a file.
    """
    if name not in END_NAMES:
        END_NAMES[END_NAMES.index(None, 1, ON_TRUST)] = name
    return END_NAMES.index(name)

"""How games end. Positions and batches hold a code, and files hold its name."""

import math

# In a position, UNSAID means that the game goes on. In a batch, that the source did not say.
UNSAID, LINE, FULL, PASSES, CAP, BLOCKED = range(6)
# From here on, the result rests on the word of a player or a record, and not on the board.
RESIGNED, COUNTED, TIME, FORFEIT, UNFINISHED = range(32, 37)

END_NAMES: list[str | None] = [None] * RESIGNED
END_NAMES[LINE : BLOCKED + 1] = "line", "full", "passes", "cap", "blocked"
END_NAMES += "resign", "counted", "time", "forfeit", "unfinished"


def outcome(result: int, end: int, margin: float) -> str:
    """As a sentence."""
    if abs(result) != 1:
        return "The record gives no result." if result else "A draw."
    ways = {RESIGNED: " by resignation", TIME: " on time", FORFEIT: " by forfeit"}
    how = ways.get(end, "" if math.isnan(margin) else f" by {abs(margin):g}")
    return f"{'X' if result > 0 else 'O'} wins{how}."


def new_ending(name: str) -> int:
    """The code for a game's own way to end. Call it at the top of the game's `spec.py`."""
    if name not in END_NAMES:
        END_NAMES[END_NAMES.index(None, LINE, RESIGNED)] = name
    return END_NAMES.index(name)

"""The names of the ways in which games end. Positions and batches hold a code, and files its name.

A game's `spec.py` imports this, so it needs no numpy. `core.batch` has constants for the codes.
"""

import zlib

# The names by code, in three groups. First come endings that the rules decide, after the 0 that
# means none. Then there is room for those that games add with `new_ending`. Last come endings that
# the board does not show, and that only a player or a game's record can declare.
END_NAMES: list[str | None] = [None, "line", "full", "passes", "cap", "blocked", "connected"]
_OWN_CODES = range(7, 32)
END_NAMES += [None] * len(_OWN_CODES)
END_NAMES += "resign", "counted", "time", "forfeit", "unfinished"


def new_ending(name: str) -> int:
    """Return the code for a game's own way to end. Call it at the top of the game's `spec.py`.

    A checksum of the name chooses the code, so that it is the same whichever other games exist.
    Only if another name holds that code does this one take the next that is free. Processes agree
    even then, since the registry loads the specs in a fixed order.
    """
    if name not in END_NAMES:
        checksum = zlib.crc32(name.encode())
        free = [code for code in _OWN_CODES if END_NAMES[code] is None]
        # The first free code from the checksum on, wrapping around.
        END_NAMES[min(free, key=lambda code: (code - checksum) % len(_OWN_CODES))] = name
    return END_NAMES.index(name)

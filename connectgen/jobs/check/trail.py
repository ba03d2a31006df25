"""Where a check has got to, and the errors that name a fault and the game that shows it."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from connectgen.core.errors import RunError
from connectgen.games.spec import Rules

# The methods of a game that the check calls. Jitted code can store one of these, but not a name.
Method = IntEnum(
    "Method",
    "COPY IS_LEGAL PLAY LEGAL_MOVES MARK_LEGAL MARK_PLANES EVALUATE KEY SCORE_MOVES LOOK_AHEAD "
    "RANDOM_MOVE PLAY_AT_RANDOM PLAY_QUICKLY SHORTCUT QUICK_REPLAY",
    start=0,
)


class Trail:
    """Where a check has got to, so that a method which fails or hangs can be named."""

    def __init__(self, rules: Rules) -> None:
        """Start a trail for these rules, with no step taken."""
        self.rules = rules
        self.steps = 0  # it stops rising if a method hangs
        self.calling = np.zeros(1, np.int64)  # a `Method`, which jitted code sets too
        self.moves: Sequence[int] | None = None  # of the one game that is being looked at
        self.warning = ""  # about something that may be meant, and so does not fail the check

    def step(self, method: Method, moves: Sequence[int] | None = None) -> None:
        """Note that a method is about to be called: after these moves, or else in many games."""
        self.steps += 1
        self.calling[0] = method
        self.moves = moves

    @property
    def method(self) -> str:
        """The name of the method that was called last."""
        return Method(self.calling[0]).name.lower()

    def flaw(self, cause: str) -> RunError:
        """Make the error for a fault in the present step."""
        return flaw(self.rules, cause, self.moves)


def flaw(rules: Rules, cause: str, moves: Sequence[int] | None = None) -> RunError:
    """Make the error for a fault, with the game that shows it, if one does."""
    if moves is None:
        return RunError(f"{rules}: {cause}")
    if not moves:
        return RunError(f"{rules}: {cause}. It shows at the start.")
    names = rules.write_line(moves)
    return RunError(f"{rules}: {cause}. The shortest game that shows it: {names}")

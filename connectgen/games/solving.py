"""What an exact solver is asked, and how it answers."""

from typing import NamedTuple, Protocol

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined

FIRST_BEST, ALL_BEST, EVERY_VALUE = range(3)  # the moves whose values must be exact
UNSOLVED = -(1 << 30)


class Question(NamedTuple):
    records: Array
    lanes: Array
    order: Array  # a row of legal moves for each lane, ended by -1
    wanted: int
    budget: int  # nodes for each position


class Solver(Protocol):
    """Finds exact values. A game won on ply p is worth `max_plies + 1 - p` to the winner."""

    @property
    def advice(self) -> str:
        """For the user whose position was too hard."""

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        """Fill `values`, which are laid out as `order` is. A move whose value is not `wanted`
        may get any value below the best.

        Stops at the first row that runs out of budget, and returns the number of rows before it.
        """

    def forget(self) -> None:
        """Empty any table that is kept between positions."""


@inlined
def next_guess(low: int, high: int) -> int:
    """Where to put the next null window, as in Pascal Pons's Connect Four tutorial.

    It leans toward the ends, since quick wins and losses are the cheapest to rule out.
    """
    guess = low + (high - low) // 2
    return min(guess, -(-low // 2)) if guess <= 0 else max(guess, high // 2)

"""What the games on nine small boards of tic-tac-toe share of their `Patterns`.

`Patterns` (games/patterns.py) is what the player `master` asks of a game as it searches. It values
a position by a learned weight for each *feature* that the position has. Each of these games adds
its own `features`, `proven` and `priority`. Their positions are small, so the search keeps a copy
for each *level*, or ply from its root, and plays on those by the game's own rules.

A board's *place* is its number, from 0 to 8, and its *code* is its nine *slots* as a number in
base 3. ANYWHERE stands for a place when the next move is not bound to one board.
Weights that a rotation or a reflection of the whole grid turns into each other are *tied*, so that
they learn as one. A list of ties gives, for each weight, the lowest index of those tied to it.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import UNKNOWN, Position, stone_of
from connectgen.games.kit.nested import POWERS, every_board
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.kit.scores import MOVE_BITS, least_worth_searching
from connectgen.games.kit.squares import square_images
from connectgen.games.patterns import LEVELS, WIN, Features, Patterns, State, bounded, state_layout
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.scalar import as_int, unsigned

BOARDS = 3**9  # the number of codes
MASKS = 512  # the number of sets of boards, each a mask of nine bits
# The eight symmetries. Each moves the boards within the grid as it does the slots within a board.
IMAGES = square_images(3)


def nested_state(position: np.dtype[Any]) -> np.dtype[Any]:
    """Return the record type of a search's state, for a game whose positions have this type."""
    return state_layout(
        levels=(position, LEVELS + 2),  # by level, the position
        listed=(np.int32, (2, 64)),  # scratch for `evaluate`: the features' indices and amounts
    )


def board_ties() -> Array:
    """Return the ties of weights that are indexed by a small board's place, and then its code."""
    slots = every_board()
    images = [image[:, None] * BOARDS + slots @ POWERS[image] for image in IMAGES]
    least: Array = np.min(images, axis=0).ravel()
    return least


def mask_ties() -> Array:
    """Return the ties of weights that are indexed by a place or ANYWHERE, and then a mask."""
    bits = (np.arange(MASKS)[:, None] >> np.arange(9)) & 1
    # Every symmetry leaves ANYWHERE, the tenth place, as it is.
    images = [np.r_[image, ANYWHERE][:, None] * MASKS + bits @ (1 << image) for image in IMAGES]
    least: Array = np.min(images, axis=0).ravel()
    return least


def joined_ties(*groups: Array) -> Array:
    """Join the ties of groups of weights that lie end to end, into one row of `Expertise.ties`."""
    joined: list[Array] = []
    for group in groups:
        joined.append(group + sum(map(len, joined)))  # shifted to where the group begins
    return np.concatenate(joined, dtype=np.int32)[None]


class NestedFields(NamedTuple):
    """The constants of a search."""

    tables: Record  # the learned `weights`, and whatever else the game's features need
    game: Any  # the engine, with its own tables


class NestedPatterns(Patterns, NestedFields):
    """The answers to `master`'s search that need only the game's engine and its `features`."""

    @inlined
    def begin(self, state: State, pos: Position) -> None:
        """Make this position the root."""
        self.game.copy(state.levels[0], pos)

    @inlined
    def push(self, state: State, move: int) -> None:
        """Fill the next level with the position after this move."""
        child = state.levels[unsigned(state.level + 1)]
        self.game.copy(child, state.levels[unsigned(state.level)])
        self.game.play(child, move)

    @inlined
    def key(self, state: State) -> int:
        """Return a 64-bit hash of the position."""
        return as_int(self.game.key(state.levels[unsigned(state.level)]))

    @jitted
    def list_moves(self, state: State, out: Array) -> int:
        """List the moves worth trying in `out`, with their priorities, and return their number.

        A move is left out only if it misses a win or loses at once. So `state.complete` is set,
        which tells the search that none of those could be better.
        """
        count = self.game.legal_moves(state.levels[unsigned(state.level)], out)
        best = 0
        for nth in range(count):  # a priority goes in the bits above its move
            priority = self.priority(state, out[nth])
            out[nth] |= priority << MOVE_BITS
            best = max(best, priority)
        least = least_worth_searching(best) << MOVE_BITS
        state.complete = True
        kept = 0
        for nth in range(count):
            # Every move is written, and one that is not kept is then overwritten by the next.
            out[unsigned(kept)] = out[nth]
            kept += out[nth] >= least
        return kept

    @inlined
    def evaluate(self, state: State) -> int:
        """Return the sum of the weights of the position's features, each of which counts once."""
        indices = state.listed[0]
        total = 0
        for nth in range(self.features(state, Features(indices, state.listed[1]))):
            total += self.tables.weights[unsigned(indices[nth])]
        return bounded(total)


@inlined
def decided(state: State, can_win: bool) -> int:
    """Return the mover's value if the game is over or it `can_win` at once, or else UNKNOWN."""
    pos = state.levels[unsigned(state.level)]
    if pos.end:
        # The result is +1, -1 or 0 for X, and `stone_of` turns it to the mover's point of view.
        return as_int(pos.result * stone_of(state.ply & 1) * (WIN - state.ply))
    # A win is worth WIN less the ply on which it comes, so that a sooner one is worth more.
    return WIN - state.ply - 1 if can_win else UNKNOWN

"""What `master` does alike in the games on nine small boards. Each adds its own `features`.

Their positions are small, so the search plays on copies of them, by the game's own rules.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import UNKNOWN, Position, stone_of
from connectgen.games.kit.nested import POWERS
from connectgen.games.kit.scores import MOVE_BITS, least_worth_searching
from connectgen.games.patterns import LEVELS, WIN, Features, Patterns, State, bounded, state_layout
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.scalar import as_int, unsigned

BOARDS = 3**9  # ways to fill a small board
_SQUARE = np.arange(9).reshape(3, 3)
IMAGES = np.array(
    [np.rot90(face, turns).ravel() for face in (_SQUARE, _SQUARE.T) for turns in range(4)]
)


def nested_state(position: np.dtype[Any]) -> np.dtype[Any]:
    return state_layout(
        levels=(position, LEVELS + 2),
        listed=(np.int32, (2, 64)),  # features
    )


def board_ties() -> Array:
    """For weights by a small board's place and then its marks, the lowest of each one's images."""
    digits = np.arange(BOARDS)[:, None] // POWERS % 3
    images = [image[:, None] * BOARDS + digits @ POWERS[image] for image in IMAGES]
    least: Array = np.min(images, axis=0).ravel()
    return least


def mask_ties() -> Array:
    """The same for a board's place and then a 9-bit mask of boards. Place 9 stands for anywhere."""
    bits = np.arange(512)[:, None] >> np.arange(9) & 1
    images = [np.r_[image, 9][:, None] * 512 + bits @ (1 << image) for image in IMAGES]
    least: Array = np.min(images, axis=0).ravel()
    return least


def joined_ties(*groups: Array) -> Array:
    firsts = np.cumsum([0, *map(len, groups[:-1])])
    return np.concatenate([group + first for group, first in zip(groups, firsts, strict=True)])[
        None
    ].astype(np.int32)


class NestedFields(NamedTuple):
    tables: Record
    game: Any  # the engine, with its own tables


class NestedPatterns(Patterns, NestedFields):
    @inlined
    def begin(self, state: State, pos: Position) -> None:
        self.game.copy(state.levels[0], pos)

    @inlined
    def push(self, state: State, move: int) -> None:
        child = state.levels[unsigned(state.level + 1)]
        self.game.copy(child, state.levels[unsigned(state.level)])
        self.game.play(child, move)

    @inlined
    def key(self, state: State) -> int:
        return as_int(self.game.key(state.levels[unsigned(state.level)]))

    @jitted
    def list_moves(self, state: State, out: Array) -> int:
        count, best = self.game.legal_moves(state.levels[unsigned(state.level)], out), 0
        for slot in range(count):
            priority = self.priority(state, out[slot])
            out[slot], best = priority << MOVE_BITS | out[slot], max(best, priority)
        least, kept, state.complete = least_worth_searching(best) << MOVE_BITS, 0, True
        for slot in range(count):
            out[unsigned(kept)] = out[slot]
            kept += out[slot] >= least
        return kept

    @inlined
    def evaluate(self, state: State) -> int:
        indices, total = state.listed[0], 0
        for nth in range(self.features(state, Features(indices, state.listed[1]))):
            total += self.tables.weights[unsigned(indices[nth])]
        return bounded(total)


@inlined
def decided(state: State, can_win: bool) -> int:
    """`proven`, for a position in which the mover can or cannot win at once."""
    pos = state.levels[unsigned(state.level)]
    if pos.end:
        return as_int(pos.result * stone_of(state.ply & 1) * (WIN - state.ply))
    return WIN - state.ply - 1 if can_win else UNKNOWN

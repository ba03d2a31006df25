"""Playing moves that come from outside, checked against the rules: a step or a sequence at a time.

A step makes one move in each of many positions, as `Env` does. A *lane* is the index of one of
them, and its *planes* are what a network is shown of it (see `planes.py`). A step's kernels are
compiled for their exact rules, which they get as *pins* (see `jit/methods.py`).
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import RESIGNED, Array
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, note_outcome
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import fixed_for, inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.scalar import as_int, unaliased, unsigned
from connectgen.jit.simd.blocks import BLOCK, store_flags

NO_FAULT = -1  # in place of a lane, when every move is legal
_FETCH_AHEAD = 2  # lanes, so that a position is in the processor's cache when its turn comes


class Stepper:
    """Steps and shows every lane of some positions, at little cost for each call.

    Each kernel is compiled when it is first needed.
    """

    def __init__(self, positions: Positions) -> None:
        self._positions = positions
        self._rules = positions.rules
        self._records = positions.records

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy or pickle only the positions, since a compiled kernel cannot be."""
        return Stepper, (self._positions,)

    def step(self, cells: Array, mask: Array) -> int:
        """Play `cells[lane]` in each unfinished lane of the mask, and return NO_FAULT.

        If any of those moves is illegal, play none, and return the first such lane.
        """
        return self._step(self._records, cells.astype(np.int64), mask)

    def legal(self) -> Array:
        """Return a mask of each lane's legal moves, by cell and then the pass."""
        legal = np.empty(self._legal_shape, np.bool_)
        self._list(legal)
        return legal[: len(self._records)]

    def planes(self) -> Array:
        """Return the planes of every lane, as a network sees them."""
        planes = self._spare._replace(flat=np.empty(self._planes_size, np.uint8))
        self._draw(self._records, planes)
        return planes.shaped(self._rules)

    def planes_for(self, sides: Array | int) -> Array:
        """Return the planes of every lane as a side sees them, which need not be the one to move.

        `sides` is one side for all, or one for each lane. A side that is not to move is shown no
        legal cell.
        """
        records = self._records
        (turned,) = (records["side"] != sides).nonzero()
        if not len(turned):
            return self.planes()
        with self._positions.unchanged(turned):
            records["side"][turned] ^= 1
            records["end"][turned] = RESIGNED  # so that the rules are not asked for a legal move
            return self.planes()

    @cached_property
    def _spare(self) -> Planes:
        """Planes with no rows, whose scratch arrays every call reuses."""
        return Planes.blank(self._rules, 0)

    @cached_property
    def _planes_size(self) -> int:
        """The length of `Planes.flat` for all the lanes."""
        return len(Planes.blank(self._rules, len(self._records)).flat)

    @cached_property
    def _legal_shape(self) -> tuple[int, int]:
        """The shape of the array for `legal`, with extra rows for the last write to run into."""
        cells = self._rules.cells
        return len(self._records) + BLOCK // cells + 1, cells + 1

    @cached_property
    def _step(self) -> Callable[[Array, Array, Array], int]:
        """The kernel `_step`, which needs only its arrays."""
        return _stepper(self._rules)

    @cached_property
    def _draw(self) -> Callable[[Array, Planes], None]:
        """The kernel `_draw`, which needs only its arrays."""
        return _drawer(self._rules)

    @cached_property
    def _list(self) -> Callable[[Array], None]:
        """The kernel `_list`, which needs only the masks to fill."""
        known = (self._positions.game, self._records, self._spare.scratch, self._spare.legal)
        return partial(fixed_for(_list, *known, np.empty((1, 1), np.bool_)), *known)


@lru_cache(maxsize=16)
def _stepper(rules: Rules) -> Callable[[Array, Array, Array], int]:
    """Return `_step` for these rules, which then needs only its arrays."""
    return _bound(_step, Positions(rules), np.empty(1, np.int64), np.empty(1, np.bool_))


@lru_cache(maxsize=16)
def _drawer(rules: Rules) -> Callable[[Array, Planes], None]:
    """Return `_draw` for these rules, which then needs only its arrays."""
    return _bound(_draw, Positions(rules), Planes.blank(rules, 1))


def _bound(kernel: Callable[..., Any], like: Positions, *more: Any) -> Callable[..., Any]:
    """Return a kernel with its game and pins filled in.

    It is compiled for the records of `like`, and then for further arguments like those in `more`.
    This avoids numba's dispatch on types, which costs as much as stepping hundreds of games.
    """
    game = like.game
    pins = pins_of(game)
    return partial(fixed_for(kernel, game, pins, like.records, *more), game, pins)


class Played(NamedTuple):
    """What came of playing sequences of cells."""

    outcomes: Outcomes  # where each sequence stopped
    taken: Array  # by sequence, the number of its cells that were legal
    moves: Array  # the cells that were played, with any implied passes, one sequence after another


def play_sequences(
    rules: Rules,
    cells: Array,
    offsets: Array,
    passes_implied: bool,
    by_name: bool = False,
    positions: Positions | None = None,
) -> Played:
    """Play each sequence of cells from the start of a game, up to its first illegal cell.

    Sequence i is `cells[offsets[i]:offsets[i + 1]]`. With `passes_implied`, a pass is put in where
    a cell is illegal and a pass is legal. With `by_name`, a cell stands for whichever cell of its
    name is legal, as under gravity. If `positions` is given, its lane i is left holding the last
    position of sequence i.
    """
    into = positions or Positions(rules)
    count = len(offsets) - 1
    moves_per_cell = 2 if passes_implied else 1
    moves = np.empty(offsets[-1] * moves_per_cell, np.int16)
    played = Played(Outcomes.blank(count), np.empty(count, np.int32), moves)
    namesakes = _next_of_name(rules) if by_name else np.full(rules.cells + 1, -1)
    made = _play(into.game, into.records, cells, offsets, passes_implied, namesakes, played)
    return played._replace(moves=moves[:made])


@lru_cache
def _next_of_name(rules: Rules) -> Array:
    """Return, for each cell, the next cell that has the same name, or -1."""
    following = np.full(rules.cells + 1, -1)
    for cells in rules.cells_by_name.values():
        following[cells[:-1]] = cells[1:]
    return following


@inlined
def _allows(game: Game, pos: Position, cell: int) -> bool:
    """Return whether `cell` is a legal move. Unlike `is_legal`, this takes any integer."""
    return 0 <= cell <= game.cells and game.is_legal(pos, cell)


@kernel
def _step(game: Game, pins: Pins, records: Array, cells: Array, mask: Array) -> int:
    """Check every lane's move, and only then play them all. Return as `Stepper.step` does."""
    unaliased()
    game = pinned(game, pins)
    for lane in range(len(records)):
        if mask[lane] and not records[lane].end and not _allows(game, records[lane], cells[lane]):
            return lane
    for lane in range(len(records)):
        if mask[lane] and not records[lane].end:
            game.play(records[lane], cells[lane])
    return NO_FAULT


@kernel
def _list(game: Game, records: Array, scratch: Array, words: Array, legal: Array) -> None:
    """Fill a row of `legal` for each position. `scratch` and `words` are working space.

    Flags are written BLOCK at a time, so a row may run into the next, which is written later.
    """
    for lane in range(len(records)):
        pos = records[lane]
        game.mark_legal(pos, scratch, words)
        for start in range(0, game.cells, BLOCK):
            store_flags(legal[lane], start, words[unsigned(start >> 6)], BLOCK)
        legal[lane, game.cells] = not pos.end and game.is_legal(pos, game.cells)


@kernel
def _draw(game: Game, pins: Pins, records: Array, planes: Planes) -> None:
    """Fill a row of the planes for each position."""
    unaliased()
    game = pinned(game, pins)
    for lane in range(len(records)):
        game.fetch(records[min(lane + _FETCH_AHEAD, len(records) - 1)])
        game.mark_legal(records[lane], planes.scratch, planes.legal)
        fill_planes(game, records[lane], planes, lane)


@kernel
def _play(
    game: Game,
    records: Array,
    cells: Array,
    offsets: Array,
    passes_implied: bool,
    namesakes: Array,
    played: Played,
) -> int:
    """Play as `play_sequences` says. Fill `played`, and return the number of moves made.

    `namesakes` has, for each cell, the next to try if that one is illegal, or -1.
    """
    made = 0
    for row in range(len(offsets) - 1):
        pos = records[min(row, len(records) - 1)]  # a single lane serves every sequence
        at = as_int(offsets[row])
        game.copy(pos, game.start)
        while not pos.end and at < offsets[row + 1]:
            cell = as_int(cells[unsigned(at)])
            # Try each cell of the same name. After the last comes -1.
            while 0 <= cell <= game.cells and not game.is_legal(pos, cell):
                cell = namesakes[unsigned(cell)]
            if 0 <= cell <= game.cells:
                at += 1
            elif passes_implied and game.is_legal(pos, game.cells):
                cell = game.cells  # pass, and then try the same cell again
            else:
                break
            game.play(pos, cell)
            played.moves[unsigned(made)] = cell
            made += 1
        note_outcome(pos, played.outcomes, row)
        played.taken[row] = at - offsets[row]
    return made

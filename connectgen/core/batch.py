"""The one type in which games travel: flat moves, offsets and a few columns."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from connectgen.core.endings import END_NAMES
from connectgen.core.numbers import SKILLS

Array = NDArray[Any]

UNSAID = 0  # as a position's end, the game goes on; as a batch's, the source did not say
LINE, FULL, PASSES, CAP, BLOCKED = map(
    END_NAMES.index, ("line", "full", "passes", "cap", "blocked")
)
RESIGNED, COUNTED, TIME, FORFEIT, UNFINISHED = map(
    END_NAMES.index, ("resign", "counted", "time", "forfeit", "unfinished")
)

NO_RESULT = 2  # of an imported game whose record gives none
# Readers put this where a file has a move that does not fit in 16 bits. It is off every board, so
# `verify` counts its game as invalid. Every other command refuses it.
NO_HASH = 65533

_BY_GAME = (
    *("game_id", "result", "end", "margin", "skill_x", "skill_o", "player_x", "player_o"),
    "opening",
    "level",
)


class Targets(NamedTuple):
    """What the players' searches thought, with an entry for each move of a batch."""

    value: Array  # float32 for the mover, NaN where there was no search
    offsets: Array  # int32, into the two below
    moves: Array  # uint16 hashes
    weights: Array  # float32

    @classmethod
    def none(cls, plies: int) -> "Targets":
        nothing = np.empty(0, np.uint16), np.empty(0, np.float32)
        return cls(np.full(plies, np.nan, np.float32), np.zeros(plies + 1, np.int32), *nothing)

    @classmethod
    def joined(cls, parts: Sequence["Targets"]) -> "Targets":
        columns = (part._replace(offsets=np.diff(part.offsets)) for part in parts)
        value, counts, moves, weights = map(np.concatenate, zip(*columns, strict=True))
        return cls(value, offsets_of(counts), moves, weights)

    def take(self, plies: Array) -> "Targets":
        entries, offsets = ragged_rows(self.offsets, plies)
        return Targets(self.value[plies], offsets, self.moves[entries], self.weights[entries])


@dataclass(frozen=True)
class Batch:
    """Game g has the moves `moves[offsets[g]:offsets[g + 1]]`. Offsets start at 0."""

    moves: Array  # uint16 hashes
    offsets: Array  # int32
    game_id: Array  # int64
    result: Array  # int8: +1 X won, -1 O won, 0 drawn, or NO_RESULT
    end: Array  # int8 index into END_NAMES
    margin: Array  # float32, NaN where there is none
    skill_x: Array  # uint8
    skill_o: Array
    player_x: Array  # int32 index into `players`
    player_o: Array
    players: tuple[str | None, ...]
    opening: Array | None = None  # int16: the leading plies that no player chose
    level: Array | None = None  # bool: balancing found a level opening. No file stores it.
    # Options of the rules that differ from game to game, by name: float32, NaN for the dataset's.
    options: Mapping[str, Array] = field(default_factory=dict)
    targets: Targets | None = None
    imported: bool = False  # some games come from other people's records

    @classmethod
    def bare(
        cls, moves: Array, offsets: Array, result: Array, skill_x: Array, skill_o: Array
    ) -> "Batch":
        """A batch of what the text formats hold, numbered from 0."""
        count = len(result)
        return cls(
            moves, offsets, np.arange(count), result, np.zeros(count, np.int8),
            np.full(count, np.nan, np.float32), skill_x, skill_o,
            skill_x.astype(np.int32), skill_o.astype(np.int32), (None, *SKILLS),
        )  # fmt: skip

    @classmethod
    def of_moves(cls, moves: Array, offsets: Array) -> "Batch":
        digits = np.zeros(len(offsets) - 1, np.uint8)
        return cls.bare(moves, offsets, digits.astype(np.int8), digits, digits)

    @classmethod
    def of(cls, games: Sequence[tuple[Sequence[int], int, int, int]]) -> "Batch":
        """A few games, each as (hashes, result, X's digit, O's digit)."""
        return cls.bare(
            np.fromiter(chain.from_iterable(game[0] for game in games), np.uint16),
            offsets_of(np.array([len(game[0]) for game in games], np.int32)),
            np.array([game[1] for game in games], np.int8),
            np.array([game[2] for game in games], np.uint8),
            np.array([game[3] for game in games], np.uint8),
        )

    def __len__(self) -> int:
        return len(self.result)

    @property
    def plies(self) -> Array:
        return np.diff(self.offsets)

    @property
    def opening_plies(self) -> Array:
        return np.zeros(len(self), np.int16) if self.opening is None else self.opening

    @property
    def on_record(self) -> Array:
        """Which games have the result that their record gave, where the board may not show it."""
        unsettled: Array = (self.end == UNSAID) | (self.end >= RESIGNED)
        return unsettled & self.imported

    @property
    def given_up(self) -> Array:
        """Which games were resigned or forfeited."""
        ended_early: Array = (self.end == RESIGNED) | (self.end == FORFEIT)
        return ended_early

    @property
    def setup_plies(self) -> Array:
        """The openings that stand for a record's set-up stones, with passes between them."""
        return self.opening_plies * self.on_record

    @property
    def columns(self) -> frozenset[str]:
        """Its optional columns: `opening`, `targets` and the names of its `options`."""
        present = [name for name in ("opening", "targets") if getattr(self, name) is not None]
        return frozenset([*present, *self.options])

    def with_columns(self, names: Collection[str], options: Mapping[str, float]) -> "Batch":
        """With just these optional columns. `options` are the values in its dataset's rules."""
        if self.columns == set(names):
            return self
        return replace(
            self,
            opening=self.opening_plies if "opening" in names else None,
            options={
                name: self.options.get(name, np.full(len(self), value, np.float32))
                for name, value in options.items()
                if name in names
            },
            targets=(self.targets or Targets.none(len(self.moves))) if "targets" in names else None,
        )

    def option(self, name: str, default: float) -> Array:
        """Each game's value for an option of the rules."""
        own = self.options.get(name, np.full(len(self), np.nan, np.float32))
        return np.where(np.isnan(own), np.float32(default), own)

    def moves_of(self, game: int) -> Array:
        return self.moves[self.offsets[game] : self.offsets[game + 1]]

    def numbered_from(self, first: int) -> "Batch":
        return replace(self, game_id=np.arange(first, first + len(self)))

    def section(self, start: int, stop: int) -> "Batch":
        offsets = self.offsets[start : stop + 1]
        plies = slice(offsets[0], offsets[-1])
        return self._with_rows(slice(start, stop), plies, offsets - offsets[0])

    def sections(self, size: int) -> Iterator["Batch"]:
        return (self.section(start, start + size) for start in range(0, len(self), size))

    def where(self, keep: Array) -> "Batch":
        if keep.all():
            return self
        plies = self.plies
        return self._with_rows(keep, np.repeat(keep, plies), offsets_of(plies[keep]))

    def take(self, rows: Array) -> "Batch":
        """Like `where`, for rows in rising order, and quicker if they are few."""
        if len(rows) == len(self):
            return self
        return self._with_rows(rows, *ragged_rows(self.offsets, rows))

    def _with_rows(self, rows: slice | Array, plies: slice | Array, offsets: Array) -> "Batch":
        columns = {name: column[rows] for name, column in self._by_game().items()}
        columns["options"] = {name: column[rows] for name, column in self.options.items()}
        if self.targets:
            taken = np.r_[plies]
            is_mask = taken.dtype == np.bool_
            columns["targets"] = self.targets.take(np.flatnonzero(taken) if is_mask else taken)
        return replace(self, moves=self.moves[plies], offsets=offsets, **columns)

    def _by_game(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _BY_GAME if getattr(self, name) is not None}


def offsets_of(plies: Array) -> Array:
    offsets = np.zeros(len(plies) + 1, np.int32)
    np.cumsum(plies, out=offsets[1:])
    return offsets


def ragged_rows(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The flat places of these rows' entries, and the offsets that they then have."""
    counts = offsets[rows + 1] - offsets[rows]
    taken = offsets_of(counts)
    return np.arange(taken[-1]) + np.repeat(offsets[rows] - taken[:-1], counts), taken


def concatenate(batches: Iterable[Batch]) -> Batch:
    """They must have the same columns."""
    parts = list(batches)
    if len(parts) == 1:
        return parts[0]
    players = tuple(dict.fromkeys(name for part in parts for name in part.players))
    parts = [_recoded(part, players) for part in parts]
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("moves", *parts[0]._by_game())
    }
    if targets := [part.targets for part in parts if part.targets]:
        columns["targets"] = Targets.joined(targets)
    columns["options"] = {
        name: np.concatenate([part.options[name] for part in parts]) for name in parts[0].options
    }
    columns["imported"] = any(part.imported for part in parts)
    offsets = offsets_of(np.concatenate([part.plies for part in parts]))
    return Batch(offsets=offsets, players=players, **columns)


def _recoded(batch: Batch, players: tuple[str | None, ...]) -> Batch:
    if batch.players == players:
        return batch
    code_of = {name: code for code, name in enumerate(players)}
    codes = np.array([code_of[name] for name in batch.players], np.int32)
    return replace(batch, player_x=codes[batch.player_x], player_o=codes[batch.player_o])


class Regrouper:
    """Turns batches of any sizes into batches of one size. With other functions, anything else."""

    def __init__(
        self, size: int, measure: Any = len, cut: Any = Batch.section, join: Any = concatenate
    ) -> None:
        self.size = size
        self.measure = measure
        self.cut = cut
        self.join = join
        self.waiting = list[Any]()
        self.count = 0

    def add(self, batch: Any) -> Iterator[Any]:
        start = 0
        while taken := min(self.size - self.count, self.measure(batch) - start):
            self.waiting.append(self.cut(batch, start, start + taken))
            start = start + taken
            self.count = self.count + taken
            if self.count == self.size:
                yield from self.drain()

    def drain(self) -> Iterator[Any]:
        """The last, shorter batch, if there is one."""
        waiting = self.waiting
        self.waiting = []
        self.count = 0
        if waiting:
            yield self.join(waiting)

    def regroup(self, batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            yield from self.add(batch)
        yield from self.drain()


def frozen(array: Array) -> Array:
    """A read-only view. Arrow's arrays are read-only, and numba compiles again for each kind."""
    view = array.view()
    view.flags.writeable = False
    return view

"""`Batch`, the one type in which games travel, and the ways to cut and join batches.

Games differ in length, so their moves lie end to end in one flat array, and *offsets* say where
each game begins, as in Arrow's lists. A move is held as its *hash*, the number that files
give it: `(column << 8) | row`. A *ply* is one move. X moves first, and O second.

A *record* is a game that was imported from someone else's file, such as SGF. A game's *opening* is
its first plies, if no player chose them. *Balancing* draws openings until one is level.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from connectgen.core.endings import END_NAMES
from connectgen.core.numbers import SKILLS

Array = NDArray[Any]

# The codes of endings. The board does not show those from RESIGNED up: a player or a record does.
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

# The fields of a batch that have an entry for each game.
_BY_GAME = (
    "game_id",
    "result",
    "end",
    "margin",
    "skill_x",
    "skill_o",
    "player_x",
    "player_o",
    "opening",
    "level",
)


class Targets(NamedTuple):
    """What the players' searches thought at each ply of a batch: a value, and a policy."""

    value: Array  # float32 for the mover, NaN where there was no search
    offsets: Array  # int32, into the two below
    moves: Array  # uint16: the hashes of the moves that a search weighed
    weights: Array  # float32: their shares of its policy

    @classmethod
    def none(cls, plies: int) -> "Targets":
        """Return the targets for this many plies at which nothing was searched."""
        return cls(
            value=np.full(plies, np.nan, np.float32),
            offsets=np.zeros(plies + 1, np.int32),
            moves=np.empty(0, np.uint16),
            weights=np.empty(0, np.float32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Targets"]) -> "Targets":
        """Return the targets of several batches, one after another."""
        # Offsets cannot be joined as they are, but the counts between them can.
        columns = (part._replace(offsets=np.diff(part.offsets)) for part in parts)
        value, counts, moves, weights = map(np.concatenate, zip(*columns, strict=True))
        return cls(value, offsets_of(counts), moves, weights)

    def take(self, plies: Array) -> "Targets":
        """Return the targets of the plies at these indices."""
        entries, offsets = ragged_rows(self.offsets, plies)
        return Targets(self.value[plies], offsets, self.moves[entries], self.weights[entries])


@dataclass(frozen=True)
class Batch:
    """Whole games, as columns with an entry for each game.

    Game g has the moves `moves[offsets[g]:offsets[g + 1]]`. Offsets start at 0.
    """

    moves: Array  # uint16 hashes
    offsets: Array  # int32
    game_id: Array  # int64
    result: Array  # int8: +1 X won, -1 O won, 0 drawn, or NO_RESULT
    end: Array  # int8 index into END_NAMES
    margin: Array  # float32, NaN where there is none
    skill_x: Array  # uint8: the skill from 1 to 5, a digit in text files, or 0 for other players
    skill_o: Array
    player_x: Array  # int32 index into `players`
    player_o: Array
    players: tuple[str | None, ...]  # their names, with None for one that is unknown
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
        """Make a batch from what the text formats hold: moves, results and skills.

        Its games are numbered from 0. Each player is named by its skill, and skill 0 is unknown.
        """
        count = len(result)
        return cls(
            moves=moves,
            offsets=offsets,
            game_id=np.arange(count),
            result=result,
            end=np.zeros(count, np.int8),
            margin=np.full(count, np.nan, np.float32),
            skill_x=skill_x,
            skill_o=skill_o,
            player_x=skill_x.astype(np.int32),
            player_o=skill_o.astype(np.int32),
            players=(None, *SKILLS),
        )

    @classmethod
    def of_moves(cls, moves: Array, offsets: Array) -> "Batch":
        """Make a batch from moves alone. Every result and skill is 0."""
        digits = np.zeros(len(offsets) - 1, np.uint8)
        return cls.bare(moves, offsets, digits.astype(np.int8), digits, digits)

    @classmethod
    def of(cls, games: Sequence[tuple[Sequence[int], int, int, int]]) -> "Batch":
        """Make a batch of a few games, each given as (hashes, result, X's skill, O's skill)."""
        moves = [game[0] for game in games]
        return cls.bare(
            moves=np.fromiter(chain.from_iterable(moves), np.uint16),
            offsets=offsets_of(np.fromiter(map(len, moves), np.int32)),
            result=np.array([game[1] for game in games], np.int8),
            skill_x=np.array([game[2] for game in games], np.uint8),
            skill_o=np.array([game[3] for game in games], np.uint8),
        )

    def __len__(self) -> int:
        """Return the number of games."""
        return len(self.result)

    @property
    def plies(self) -> Array:
        """The number of moves in each game."""
        return np.diff(self.offsets)

    @property
    def opening_plies(self) -> Array:
        """The length of each game's opening, which is 0 if the batch has no such column."""
        return np.zeros(len(self), np.int16) if self.opening is None else self.opening

    @property
    def on_record(self) -> Array:
        """A mask of the games whose result is a record's word, which the board may not show."""
        unsettled: Array = (self.end == UNSAID) | (self.end >= RESIGNED)
        return unsettled & self.imported

    @property
    def given_up(self) -> Array:
        """A mask of the games that were resigned or forfeited."""
        return np.isin(self.end, (RESIGNED, FORFEIT))

    @property
    def setup_plies(self) -> Array:
        """The number of each game's first plies that stand for a record's set-up stones.

        Such stones, as of a handicap, are played as moves, with passes between them.
        """
        return np.where(self.on_record, self.opening_plies, 0)

    @property
    def columns(self) -> frozenset[str]:
        """The names of its optional columns: `opening`, `targets` and those of its `options`."""
        present = [name for name in ("opening", "targets") if getattr(self, name) is not None]
        return frozenset([*present, *self.options])

    def with_columns(self, names: Collection[str], options: Mapping[str, float]) -> "Batch":
        """Return these games with just the named optional columns, filling in any that they lack.

        `options` are the values in the dataset's rules, for the games that have none of their own.
        """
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
        """Return each game's value for an option of the rules, or `default` where it has none."""
        own = self.options.get(name, np.full(len(self), np.nan, np.float32))
        return np.where(np.isnan(own), np.float32(default), own)

    def moves_of(self, game: int) -> Array:
        """Return the hashes of the game in this row."""
        return self.moves[self.offsets[game] : self.offsets[game + 1]]

    def numbered_from(self, first: int) -> "Batch":
        """Return these games with consecutive ids that start at `first`."""
        return replace(self, game_id=np.arange(first, first + len(self)))

    def section(self, start: int, stop: int) -> "Batch":
        """Return the games in the rows from `start` up to `stop`, without copying their moves."""
        offsets = self.offsets[start : stop + 1]
        plies = slice(offsets[0], offsets[-1])
        return self._with_rows(slice(start, stop), plies, offsets - offsets[0])

    def sections(self, size: int) -> Iterator["Batch"]:
        """Yield these games, `size` at a time."""
        return (self.section(start, start + size) for start in range(0, len(self), size))

    def where(self, keep: Array) -> "Batch":
        """Return the games for which the mask `keep` is true."""
        if keep.all():
            return self
        plies = self.plies
        return self._with_rows(keep, np.repeat(keep, plies), offsets_of(plies[keep]))

    def take(self, rows: Array) -> "Batch":
        """Return the games in these rows, which must rise. For a few, it outruns `where`."""
        if len(rows) == len(self):  # since they rise, these are all the rows, in order
            return self
        return self._with_rows(rows, *ragged_rows(self.offsets, rows))

    def _with_rows(self, rows: slice | Array, plies: slice | Array, offsets: Array) -> "Batch":
        """Return a batch of these `rows`, given which `plies` they have, and their new offsets."""
        columns = {name: column[rows] for name, column in self._by_game().items()}
        columns["options"] = {name: column[rows] for name, column in self.options.items()}
        if self.targets:
            taken = np.r_[plies]  # which turns a slice into indices
            if taken.dtype == np.bool_:
                taken = np.flatnonzero(taken)
            columns["targets"] = self.targets.take(taken)
        return replace(self, moves=self.moves[plies], offsets=offsets, **columns)

    def _by_game(self) -> dict[str, Any]:
        """Return, by name, the columns that are present and have an entry for each game."""
        return {name: getattr(self, name) for name in _BY_GAME if getattr(self, name) is not None}


def offsets_of(plies: Array) -> Array:
    """Return where lists of these lengths begin when laid end to end, and where the last ends."""
    offsets = np.zeros(len(plies) + 1, np.int32)
    np.cumsum(plies, out=offsets[1:])
    return offsets


def ragged_rows(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """Select some lists of a flat array. Return their entries' indices, and their new offsets."""
    counts = offsets[rows + 1] - offsets[rows]
    taken = offsets_of(counts)
    return np.arange(taken[-1]) + np.repeat(offsets[rows] - taken[:-1], counts), taken


def concatenate(batches: Iterable[Batch]) -> Batch:
    """Join batches into one. They must have the same columns."""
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
    """Return the batch with `player_x` and `player_o` renumbered to index these `players`."""
    if batch.players == players:
        return batch
    code_of = {name: code for code, name in enumerate(players)}
    codes = np.array([code_of[name] for name in batch.players], np.int32)
    return replace(batch, player_x=codes[batch.player_x], player_o=codes[batch.player_o])


class Regrouper:
    """Turns batches of any sizes into batches of one size, keeping their order."""

    def __init__(
        self, size: int, measure: Any = len, cut: Any = Batch.section, join: Any = concatenate
    ) -> None:
        """Make groups of `size`. With other functions, it regroups things other than batches.

        `measure(batch)` gives a length, `cut(batch, start, stop)` a piece, and `join(pieces)` a
        whole.
        """
        self.size = size
        self.measure = measure
        self.cut = cut
        self.join = join
        self.waiting = list[Any]()
        self.count = 0  # of the games that are waiting

    def add(self, batch: Any) -> Iterator[Any]:
        """Take in a batch, and yield each group that it fills."""
        start = 0
        length = self.measure(batch)
        while start < length:
            taken = min(self.size - self.count, length - start)
            self.waiting.append(self.cut(batch, start, start + taken))
            start += taken
            self.count += taken
            if self.count == self.size:
                yield from self.drain()

    def drain(self) -> Iterator[Any]:
        """Yield whatever is waiting as one group, which may be short."""
        waiting = self.waiting
        self.waiting = []
        self.count = 0
        if waiting:
            yield self.join(waiting)

    def regroup(self, batches: Iterable[Any]) -> Iterator[Any]:
        """Yield all these batches as full groups, and then the remainder."""
        for batch in batches:
            yield from self.add(batch)
        yield from self.drain()


def frozen(array: Array) -> Array:
    """Return a read-only view of an array.

    Arrow's arrays are read-only, and numba would compile a kernel again for a writable one.
    """
    view = array.view()
    view.flags.writeable = False
    return view

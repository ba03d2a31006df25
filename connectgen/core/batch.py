"""The one type in which games travel: flat moves, offsets and a few columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = dict[str, Array]  # training data, by column
PADDING = -1  # in Rows: fills short rows of `tokens`, and stands for a missing `next_move`

SKILLS = ("1", "2", "3", "4", "5")  # the players that a digit names

# How a game ended. In a position 0 means "not yet"; in a batch, "the source did not say".
END_NAMES = (None, "line", "full", "passes", "cap", "blocked")
END_NAMES += (
    "resign",
    "counted",
    "time",
    "forfeit",
    "unfinished",
)  # on a player's or record's word
UNSAID, LINE, FULL, PASSES, CAP, BLOCKED, RESIGNED, COUNTED, TIME, FORFEIT, UNFINISHED = range(11)

_COLUMNS = ("game_id", "result", "end", "margin", "skill_x", "skill_o", "player_x", "player_o")


@dataclass(frozen=True)
class Batch:
    """Game g has the moves `moves[offsets[g]:offsets[g + 1]]`. Offsets start at 0."""

    moves: Array  # uint16 hashes
    offsets: Array  # int32
    game_id: Array  # int64
    result: Array  # int8: +1 X won, -1 O won, 0 drawn
    end: Array  # int8 index into END_NAMES
    margin: Array  # float32, NaN where there is none
    skill_x: Array  # uint8
    skill_o: Array
    player_x: Array  # int32 index into `players`
    player_o: Array
    players: tuple[str | None, ...]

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
    def of(cls, games: Sequence[tuple[Sequence[int], int, int, int]]) -> "Batch":
        """A few games, each as (hashes, result, X's digit, O's digit)."""
        return cls.bare(
            np.array([move for game in games for move in game[0]], np.uint16),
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

    def moves_of(self, game: int) -> Array:
        return self.moves[self.offsets[game] : self.offsets[game + 1]]

    def numbered_from(self, first: int) -> "Batch":
        return replace(self, game_id=np.arange(first, first + len(self)))

    def section(self, start: int, stop: int) -> "Batch":
        offsets = self.offsets[start : stop + 1]
        moves = self.moves[offsets[0] : offsets[-1]]
        return self._with_rows(slice(start, stop), moves, offsets - offsets[0])

    def sections(self, size: int) -> Iterator["Batch"]:
        return (self.section(start, start + size) for start in range(0, len(self), size))

    def where(self, keep: Array) -> "Batch":
        plies = self.plies
        return self._with_rows(keep, self.moves[np.repeat(keep, plies)], offsets_of(plies[keep]))

    def _with_rows(self, rows: slice | Array, moves: Array, offsets: Array) -> "Batch":
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return replace(self, moves=moves, offsets=offsets, **columns)


def join_rows(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def offsets_of(plies: Array) -> Array:
    offsets = np.zeros(len(plies) + 1, np.int32)
    np.cumsum(plies, out=offsets[1:])
    return offsets


def concatenate(batches: Iterable[Batch]) -> Batch:
    parts = list(batches)
    if len(parts) == 1:
        return parts[0]
    players = tuple(dict.fromkeys(name for part in parts for name in part.players))
    parts = [_recoded(part, players) for part in parts]
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("moves", *_COLUMNS)
    }
    offsets = offsets_of(np.concatenate([part.plies for part in parts]))
    return Batch(offsets=offsets, players=players, **columns)


def _recoded(batch: Batch, players: tuple[str | None, ...]) -> Batch:
    if batch.players == players:
        return batch
    code_of = {name: code for code, name in enumerate(players)}
    codes = np.array([code_of[name] for name in batch.players], np.int32)
    return replace(batch, player_x=codes[batch.player_x], player_o=codes[batch.player_o])


class Regrouper:
    """Turns batches of any sizes into batches of one size."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.waiting: list[Batch] = []
        self.count = 0

    def add(self, batch: Batch) -> Iterator[Batch]:
        while len(batch) >= (room := self.size - self.count):
            self.waiting.append(batch.section(0, room))
            batch = batch.section(room, len(batch))
            yield from self.drain()
        if len(batch):
            self.waiting.append(batch)
            self.count += len(batch)

    def drain(self) -> Iterator[Batch]:
        """The last, shorter batch, if there is one."""
        waiting, self.waiting, self.count = self.waiting, [], 0
        if waiting:
            yield concatenate(waiting)


def frozen(array: Array) -> Array:
    """A read-only view. Arrow's arrays are read-only, and numba compiles again for each kind."""
    view = array.view()
    view.flags.writeable = False
    return view

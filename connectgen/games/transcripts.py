"""What a game's reader makes of other people's records: lines of moves, and what is said of them.

A reader only translates. Shared code then plays the lines, and names those that are illegal.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from connectgen.core.batch import NO_RESULT, UNFINISHED, Array

MAX_RECORD_BYTES = 1 << 20


class NoGame(Exception):
    """Why a record is no playable game."""


class Unreadable(NoGame):
    """Why the rest of a file cannot be read, however many games it has."""


def remark_on(fault: object) -> str:
    lost = "the file cannot be read on from there, so its later games are missing, and not counted"
    return f"{lost}: {fault}" if isinstance(fault, Unreadable) else ""


class Claims(NamedTuple):
    """A record's word on each game. Where the moves finish one, they usually outrank it."""

    result: Array
    end: Array
    margin: Array
    opening: Array  # the plies that nobody chose, which only connectgen's own records give
    x: Array  # codes for the players' names
    o: Array
    names: Sequence[str | None]

    @classmethod
    def none(cls, count: int) -> Self:
        zeros = np.zeros(count, np.int32)
        unknown = np.full(count, NO_RESULT), np.full(count, UNFINISHED), np.full(count, np.nan)
        return cls(*unknown, zeros, zeros, zeros, [None])

    @classmethod
    def of_one(
        cls,
        names: Sequence[str | None],
        result: int = NO_RESULT,
        end: int = UNFINISHED,
        margin: float = np.nan,
        opening: int = 0,
    ) -> Self:
        columns: Any = (np.array([each]) for each in (result, end, margin, opening, 0, 1))
        return cls._make((*columns, [name or None for name in names]))


class Transcripts(NamedTuple):
    text: bytes  # a line of moves for each game
    claims: Claims
    unit: str = ""  # what `numbers` count in the file, such as "line", if it has several games
    numbers: Sequence[int] = (0,)
    options: Mapping[str, Any] = {}  # of the rules, as far as the record states them
    fault: str = ""  # of a single record, which then has no moves
    remark: str = ""  # what the user should know of how it was read
    setup: int = 0  # of a single record, the leading plies that stand for its set-up stones
    stands: bool = False  # its claims outrank the board, as where players agree on dead stones

    @classmethod
    def faulty(cls, fault: object, unit: str = "", number: int = 0) -> Self:
        return cls(b"", Claims.none(1), unit, [number], fault=str(fault), remark=remark_on(fault))


# It takes a file as a stream of bytes, or one record of SGF, and any character set that was given.
RecordReader = Callable[[Any, str | None], Iterator[Transcripts]]

"""What a game's reader makes of other people's records: lines of moves, and what is said of them.

A reader only translates. Shared code then plays the lines, and names those that are illegal.
A *line* is one game's moves as a line of text. X is the side that moves first, and O the other.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from connectgen.core.batch import NO_RESULT, UNFINISHED, Array

MAX_RECORD_BYTES = 1 << 20


class NoGame(Exception):
    """Raised by a reader for a record that is no playable game. Its text says why."""


class Unreadable(NoGame):
    """Raised where the rest of a file cannot be read, however many games it has."""


class Claims(NamedTuple):
    """What records say of their games, as arrays with an entry for each game.

    Where the moves finish a game, its final position usually outranks these claims.
    """

    result: Array  # +1 if X won, -1 if O won, 0 if drawn, or NO_RESULT
    end: Array  # a code from `core.endings`
    margin: Array  # X's lead in points, or NaN
    opening: Array  # the plies that nobody chose, which only connectgen's own records give
    x: Array  # who played X and O, as indexes into `names`
    o: Array
    names: Sequence[str | None]

    @classmethod
    def none(cls, count: int) -> Self:
        """Return the claims for `count` games of which nothing is said."""
        zeros = np.zeros(count, np.int32)
        return cls(
            result=np.full(count, NO_RESULT),
            end=np.full(count, UNFINISHED),
            margin=np.full(count, np.nan),
            opening=zeros,
            x=zeros,
            o=zeros,
            names=[None],
        )

    @classmethod
    def of_one(
        cls,
        names: Sequence[str | None],
        result: int = NO_RESULT,
        end: int = UNFINISHED,
        margin: float = np.nan,
        opening: int = 0,
    ) -> Self:
        """Return the claims for one game. `names` are those of X and O."""
        # The 0 and the 1 are the places of X and O in `names`.
        columns: Any = (np.array([each]) for each in (result, end, margin, opening, 0, 1))
        return cls._make((*columns, [name or None for name in names]))


class Transcripts(NamedTuple):
    """One or more games from a file, as lines of moves that have not been checked yet."""

    text: bytes  # a line of moves for each game
    claims: Claims
    unit: str = ""  # what `numbers` count, such as "line", in a file that has several games
    numbers: Sequence[int] = (0,)  # where each game is in the file, for messages
    options: Mapping[str, Any] = {}  # of the rules, as far as the record states them
    fault: str = ""  # why a single record could not be read; it then has no moves
    remark: str = ""  # what the user should know of how the record was read
    setup: int = 0  # of a single record, the leading plies that stand for stones placed before play
    # Whether `claims` outrank the final board, as in Go, whose players agree which stones are dead.
    claims_stand: bool = False

    @classmethod
    def faulty(cls, fault: object, unit: str = "", number: int = 0) -> Self:
        """Return a game with no moves, which stands for a record that could not be read."""
        remark = ""
        if isinstance(fault, Unreadable):
            remark = (
                "the file cannot be read on from there, so its later games are missing, "
                f"and not counted: {fault}"
            )
        return cls(b"", Claims.none(1), unit, [number], fault=str(fault), remark=remark)


# A reader takes its source, and any character set that the user named. The source is a binary file
# or, for SGF, one record.
RecordReader = Callable[[Any, str | None], Iterator[Transcripts]]

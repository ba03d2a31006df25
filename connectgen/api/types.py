"""The types of the public functions' arguments and results."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from connectgen.players.spec import HasPlayerSpec

T = TypeVar("T")


class ArrowTable(Protocol):
    """A table that Arrow can read, such as one of pyarrow, pandas, Polars or DuckDB."""

    def __arrow_c_stream__(self) -> object:
        """Return the table's batches, by Arrow's C interface."""


Count = int | float | str  # a whole number, such as 1_000_000, 1e6 or "1M"
PathLike = str | os.PathLike[str]
Games = PathLike | ArrowTable | Sequence[PathLike | ArrowTable]
Openings = Games | Sequence[Sequence[int]]  # a list may also hold lines, or rows of cells
Player = str | int | HasPlayerSpec  # such as 3, "mcts:sims=200" or a `Net`
Players = Player | Iterable[Player]
Depth = int | str | tuple[int | None, int | None]  # such as 5, "3:9" or (3, None)
Sequences = Iterable[Iterable[Any]] | ArrowTable  # rows of moves, as numbers or as text
Report = dict[str, Any]  # what a command prints with `--json`
Swept: TypeAlias = T | Iterable[T]  # an option of `sweep`: one value, or several to compare

BoardSize = int | str | tuple[int, int]
Ko = Literal["superko", "simple"]
WhenFull = Literal["anywhere", "draw"]
TieBreak = Literal["draw", "boards"]


class GameOptions(TypedDict, total=False):
    """The options of the built-in games. Each game takes only its own.

    A game from outside the package may have others, which a type checker cannot know.

    Attributes:
        board: The columns and the rows, as `(7, 6)` or `"7x6"`, or one number for a square.
        connect: In `connect`, the length of line that wins.
        gravity: In `connect`, whether pieces fall.
        exact: In `connect`, whether longer lines fail to win.
        wrap: In `connect`, whether lines go on across the edges.
        stones: In `connect`, the stones that each turn but the first places.
        captures: In `connect`, the number of captured pairs that wins.
        misere: Whether the side that would have won loses.
        komi: In Go, O's extra points.
        ko: In Go, the rule against repetition.
        swap: In Hex, whether O may answer the first move by taking it over.
        when_full: In `nineboard`, what follows when a side is sent to a full board.
        tie_break: In `ultimate`, what decides a game that has no line of boards.

    Example:
        >>> small: connectgen.GameOptions = {"board": (4, 3), "connect": 3}
        >>> len(connectgen.move_names("connect", **small))
        13
    """

    board: BoardSize
    connect: int
    gravity: bool
    exact: bool
    wrap: bool
    stones: int
    captures: int
    misere: bool
    komi: float
    ko: Ko
    swap: bool
    when_full: WhenFull
    tie_break: TieBreak


class SweepOptions(TypedDict, total=False):
    """The options of `GameOptions` as `sweep` takes them: each is one value, or several."""

    board: Swept[BoardSize]
    connect: Swept[int]
    gravity: Swept[bool]
    exact: Swept[bool]
    wrap: Swept[bool]
    stones: Swept[int]
    captures: Swept[int]
    misere: Swept[bool]
    komi: Swept[float]
    ko: Swept[Ko]
    swap: Swept[bool]
    when_full: Swept[WhenFull]
    tie_break: Swept[TieBreak]

"""What readers and writers look like, and the limits that every reader shares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from connectgen.core.batch import Batch
from connectgen.datasets.formats import Encoding
from connectgen.datasets.manifest import Manifest
from connectgen.games import transcripts
from connectgen.games.spec import Rules

MAX_PLIES = 10_000  # the longest legal game has 1,083
MAX_RECORD_BYTES = transcripts.MAX_RECORD_BYTES
MAX_NESTING = 64


class Damage(Exception):
    """A fault in one game, counted from the start of its piece."""

    def __init__(self, game: int, cause: str) -> None:
        self.game = game
        self.cause = cause


class Sifted(NamedTuple):
    """What a piece decodes to, in a format whose records may be no games."""

    batch: Batch
    faults: list[str]  # the place and cause of each record that is not in the batch
    remarks: list[tuple[str, str]] = []  # on records that are: what is odd, and where  # noqa: RUF012


class Piece(NamedTuple):
    """Part of a file, not yet decoded, so that pieces can be decoded side by side or skipped."""

    decode: Callable[[], Batch | Sifted]  # raises Damage or DataError
    games: int | None = None


@dataclass
class Input:
    name: str  # as the user knows it
    path: Path
    encoding: Encoding
    rules: Rules | None = None  # as the user stated them
    manifest: Manifest | None = None  # from beside the file
    noted: set[str] = field(default_factory=set)
    foreign: set[str] = field(default_factory=set)  # what readers passed over, and a rewrite loses


class Source(NamedTuple):
    name: str
    manifest: Manifest | None
    rules: Rules | None
    pieces: Callable[[], Iterator[Piece]]
    numbered: bool = False  # whether its games bring their own `game_id`
    columns: frozenset[str] = frozenset()  # the optional ones that it holds
    games: int | None = None  # where the file itself says, which then outranks its manifest
    at_most: int | None = None  # games, for a progress bar, where that is all that is known
    ai_sides: str = ""  # as in a manifest, from a report that has none
    imported: bool = False  # from other people's records
    holds_gil: bool = False  # its pieces are decoded in Python, and can be pickled


class Block(NamedTuple):
    """Some games, encoded. Blocks laid end to end make a file."""

    data: Any  # bytes or an array of them
    index: Any = None  # what the file's ending must know about it


Indexes = Sequence[tuple[int, Any]]  # each block's offset and index, where it has one


class Totals(Protocol):
    """What a JSON report says about all of its games."""

    @property
    def results(self) -> tuple[int, int, int]:
        """X wins, O wins and draws."""

    @property
    def skill_zero(self) -> tuple[bool, bool]:
        """Whether X, and O, were ever played by a player with digit 0."""

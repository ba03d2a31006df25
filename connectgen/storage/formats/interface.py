"""What readers and writers look like, and the limits that every reader shares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from connectgen.core.batch import Array, Batch
from connectgen.games.spec import Rules
from connectgen.storage.formats import Encoding
from connectgen.storage.manifest import Manifest

MAX_PLIES = 10_000  # the longest legal game has 1,083
MAX_RECORD_BYTES = 1 << 20
MAX_NESTING = 64

# Readers put this where a file has a number that does not fit in 16 bits. It is off every
# board, so `verify` counts its game as invalid. Every other command refuses it.
NO_HASH = 65533


class Damage(Exception):
    """A fault in one game, counted from the start of its piece."""

    def __init__(self, game: int, cause: str) -> None:
        self.game, self.cause = game, cause


class Piece(NamedTuple):
    """Part of a file, not yet decoded, so that pieces can be decoded side by side or skipped."""

    decode: Callable[[], Batch]  # raises Damage or DataError
    games: int | None = None


@dataclass
class Input:
    name: str  # as the user knows it
    path: Path
    encoding: Encoding
    rules: Rules | None = None  # as the user stated them
    manifest: Manifest | None = None  # from beside the file
    noted: set[str] = field(default_factory=set)


class Source(NamedTuple):
    name: str
    manifest: Manifest | None
    rules: Rules | None
    pieces: Callable[[], Iterator[Piece]]
    numbered: bool = False  # whether its games bring their own `game_id`


class Totals(Protocol):
    """What a JSON report says about all of its games."""

    @property
    def results(self) -> tuple[int, int, int]:
        """X wins, O wins and draws."""

    @property
    def skill_zero(self) -> tuple[bool, bool]:
        """Whether X, and O, were ever played by a player with digit 0."""


class Writer(Protocol):
    def __init__(self, file: BinaryIO, encoding: Encoding, rules: Rules | None) -> None: ...

    def write(self, chunk: Batch | Array) -> None:
        """Add a batch or, in a text format, what `text.encode` made of one."""

    def finish(self, manifest: Manifest, totals: Totals) -> None: ...

    def abandon(self) -> None:
        """Let go of the file, which is about to be thrown away."""

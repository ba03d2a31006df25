"""What readers and writers look like, and the limits that every reader shares.

A reader is given an `Input` and returns a `Source`, whose `Piece`s each decode to a batch of games.
A writer encodes each batch as a `Block`.
"""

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
MAX_NESTING = 64  # of brackets in JSON
MAX_SKILL = 5  # a player's skill is one digit, from 0


class Damage(Exception):
    """A fault in one game. `game` counts from the start of the piece that holds it."""

    def __init__(self, game: int, cause: str) -> None:
        self.game = game
        self.cause = cause


class Sifted(NamedTuple):
    """What a piece decodes to, in a format whose records may be no games."""

    batch: Batch
    faults: list[str]  # the place and cause of each record that is not in the batch
    # What is odd about any of the records that are in the batch, and where.
    remarks: list[tuple[str, str]] = []  # noqa: RUF012


class Piece(NamedTuple):
    """Part of a file, not yet decoded, so that pieces can be decoded side by side or skipped."""

    decode: Callable[[], Batch | Sifted]  # raises Damage or DataError
    games: int | None = None  # if that is known without decoding it


@dataclass
class Input:
    """A file that is to be read, and what is known of it beforehand."""

    name: str  # as the user knows it
    path: Path
    encoding: Encoding
    rules: Rules | None = None  # as the user stated them
    manifest: Manifest | None = None  # from beside the file
    noted: set[str] = field(default_factory=set)  # the warnings that were given already
    foreign: set[str] = field(default_factory=set)  # what readers passed over, and a rewrite loses

    @property
    def recorded_rules(self) -> Rules | None:
        """The rules in the manifest, if there is one."""
        return self.manifest.rules if self.manifest else None


class Source(NamedTuple):
    """A dataset that has been opened: what it says of itself, and a way to read its games."""

    name: str
    manifest: Manifest | None
    rules: Rules | None
    pieces: Callable[[], Iterator[Piece]]  # each call goes through the games from the start
    numbered: bool = False  # whether its games bring their own `game_id`
    columns: frozenset[str] = frozenset()  # the optional ones that it holds
    games: int | None = None  # where the file itself says, which then outranks its manifest
    at_most: int | None = None  # games, for a progress bar, where that is all that is known
    ai_sides: str = ""  # the sides that an AI played, from a JSON report that has no manifest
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
        """The numbers of X's wins, O's wins and draws."""

    @property
    def skill_zero(self) -> tuple[bool, bool]:
        """Whether X, and whether O, was ever played by a player of skill 0."""

"""From the transcripts of any format to batches of checked games.

Transcripts are gathered into pieces. To decode a piece, all its lines are played at once. Those
that are illegal are named and left out, and the rest get their results: from the final position
where the moves finish the game, and otherwise from what the record claims. In Go the claim always
stands, since the players agree on dead stones that the board still shows.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from connectgen.core.batch import NO_RESULT, Array, Batch, offsets_of
from connectgen.core.numbers import SKILLS
from connectgen.datasets.formats.interface import Piece, Sifted, Source
from connectgen.games.playing.counting import require_right_counting
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.replay import boards_after
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.games.transcripts import Claims, Transcripts

PIECE_BYTES = 1 << 20
UNPARSED_PIECE_BYTES = 1 << 18  # smaller, since parsing is slow
OVERHEAD_BYTES = 200  # added for each transcript, so that empty ones fill a piece too
FAULTS_NAMED = 100  # in one piece, since finding a cause takes a replay in Python
OUTRANKED = "the result that is written is not the one that the moves give, which is kept"

Named = tuple[str, Transcripts]  # with the name of their file
Read = Callable[[], Iterable[Named]]  # makes one pass over all the records
Parse = Callable[[Transcripts], Transcripts] | None  # for records that only a worker reads whole


@dataclass(frozen=True)
class Importer:
    """Turns the transcripts of one dataset into games. It can be sent to another process."""

    rules: Rules
    imported: bool = True  # if not, the games are our own, and one that stops early is invalid
    has_openings: bool = False
    parse: Parse = None
    # Each of these options gets a column, with this value where a record gives none.
    defaults: dict[str, float] = field(default_factory=dict)

    def source(self, name: str, read: Read) -> Source:
        """Return a source of the games that `read` yields. Nothing is read yet."""
        columns = frozenset(self.defaults)
        if self.has_openings:
            columns |= {"opening"}
        pieces = partial(self._pieces, read)
        return Source(name, None, self.rules, pieces, columns=columns, imported=self.imported)

    def _pieces(self, read: Read) -> Iterator[Piece]:
        """Gather the transcripts into pieces of about equal size."""
        limit = UNPARSED_PIECE_BYTES if self.parse else PIECE_BYTES
        gathered = []
        size = 0
        for file, transcripts in read():
            gathered.append((file, transcripts))
            size += len(transcripts.text) + OVERHEAD_BYTES
            if size >= limit:
                yield Piece(partial(self._decode, gathered))
                gathered = []
                size = 0
        if gathered:
            yield Piece(partial(self._decode, gathered))

    def _decode(self, named: list[Named]) -> Sifted:
        """Play the lines of one piece, and return its legal games, its faults and its remarks."""
        if self.parse:
            named = [(file, self.parse(transcripts)) for file, transcripts in named]
        table = _Table(named)
        lines = Lines(self.rules, b"\n".join(part.text for part in table.parts))
        if self.imported and not lines.valid.all():
            _check_cell_numbers(lines, named)
        claims = _joined([part.claims for part in table.parts])
        batch = self._games(lines, claims, table)

        setups = table.by_row(part.setup for part in table.parts)
        causes = {row: part.fault for row, part in table.by_first_row.items() if part.fault}
        for row in _rows_with_captured_setup(self.rules, batch, setups * lines.valid):
            causes[row] = "some of its set-up stones have no liberty"
        bad_rows = sorted([*causes, *np.flatnonzero(~lines.valid).tolist()])
        faults = [
            f"{table.place(row)}: {causes.get(row) or lines.fault(row, setups[row])}"
            for row in bad_rows[:FAULTS_NAMED]
        ]
        faults += [f"{table.place(row)}: it is no legal game" for row in bad_rows[FAULTS_NAMED:]]
        kept = ~lines.is_blank
        kept[bad_rows] = False

        remarks = [
            (part.remark, table.place(row))
            for row, part in table.by_first_row.items()
            if part.remark
        ]
        outranked = kept & (claims.result != NO_RESULT) & (claims.result != batch.result)
        remarks += [(OUTRANKED, table.place(row)) for row in np.flatnonzero(outranked).tolist()]
        return Sifted(batch.where(kept), faults, remarks)

    def _games(self, lines: Lines, claims: Claims, table: "_Table") -> Batch:
        """Return a game for every line, with its result, its players and its own options."""
        played = lines.outcomes
        claims_stand = table.by_row(part.claims_stand for part in table.parts)
        board_decides = (played.end > 0) & ~claims_stand
        # A player whose name is the digit of a skill has that skill.
        skills = np.array([int(name) if name in SKILLS else 0 for name in claims.names], np.uint8)

        def settled(by_board: Array, claimed: Array) -> Array:
            """Choose for each game between what its last position shows and what is claimed."""
            return np.where(board_decides, by_board, claimed).astype(by_board.dtype)

        opening = None
        if self.has_openings:
            # This column counts the first plies, which no player chose. Where a result rests on a
            # claim, it means set-up stones (see `Batch.setup_plies`), and only Go's records have
            # those. So any other game that its moves leave unfinished loses its count.
            opening = np.where(board_decides | claims_stand, claims.opening, 0).astype(np.int16)
        options = {}
        for name, default in self.defaults.items():
            values = table.by_row(part.options.get(name, default) for part in table.parts)
            options[name] = values.astype(np.float32)
        return replace(
            lines.games,
            result=settled(played.result, claims.result),
            end=settled(played.end, claims.end),
            margin=settled(played.margin, claims.margin),
            skill_x=skills[claims.x],
            skill_o=skills[claims.o],
            player_x=claims.x,
            player_o=claims.o,
            players=tuple(claims.names),
            opening=opening,
            options=options,
            imported=self.imported,
        )


class _Table:
    """The transcripts of one piece, laid end to end with a row for each line. Each is a part."""

    def __init__(self, named: list[Named]) -> None:
        self.files, self.parts = zip(*named, strict=True)
        self.offsets = offsets_of(np.array([len(part.numbers) for part in self.parts]))
        self.by_first_row = dict(zip(self.offsets.tolist(), self.parts, strict=False))

    def by_row(self, values: Iterable[Any]) -> Array:
        """Given a value for each part, repeat it for each of that part's rows."""
        return np.repeat(list(values), np.diff(self.offsets))

    def place(self, row: int) -> str:
        """Say where a row came from, as in `games.txt, line 7`."""
        index = self.offsets.searchsorted(row, "right") - 1
        part = self.parts[index]
        within = f", {part.unit} {part.numbers[row - self.offsets[index]]}" if part.unit else ""
        return f"{self.files[index]}{within}"


def _check_cell_numbers(lines: Lines, named: list[Named]) -> None:
    """Refuse a file that counts cells from 0 where the game counts from 1, or the reverse.

    Some of its lines would be legal, but as other games. The sign of it is that others are not.
    """
    start = 0
    for file, group in groupby(named, key=itemgetter(0)):
        parts = [part for _, part in group]
        stop = start + sum(len(part.numbers) for part in parts)
        if parts[0].unit in ("line", "row"):  # other formats fix their own numbering
            require_right_counting(file, lines, range(start, stop))
        start = stop


def _rows_with_captured_setup(rules: Rules, batch: Batch, setups: Array) -> Iterator[int]:
    """Yield the games in which one set-up stone captured another, since they are played as moves.

    `setups` has the number of set-up plies in each game.
    """
    if not setups.any():
        return
    boards = boards_after(rules, batch, setups)
    for row in np.flatnonzero(setups).tolist():
        placed = np.count_nonzero(batch.moves_of(row)[: setups[row]] != PASS_HASH)
        if np.count_nonzero(boards[row]) < placed:
            yield row


def _joined(parts: list[Claims]) -> Claims:
    """Lay claims end to end, with one list of the players' names for them all."""
    code_of: dict[str | None, int] = {}
    arrays = []
    for part in parts:
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in part.names], np.int32)
        arrays.append(
            (part.result, part.end, part.margin, part.opening, codes[part.x], codes[part.o])
        )
    columns = map(np.concatenate, zip(*arrays, strict=True))
    return Claims._make([*columns, list(code_of)])

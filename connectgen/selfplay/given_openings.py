"""Openings that the user gives: lines of moves as text or as cells, or the starts of any games."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array, Batch, concatenate, offsets_of
from connectgen.core.errors import Argument, DataError, UsageError, log
from connectgen.core.text_files import read_text
from connectgen.datasets.formats import encoding_of
from connectgen.datasets.formats.records.archives import archive_suffix
from connectgen.datasets.paths import is_folder_name
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.replay import replay
from connectgen.games.spec import Rules

MAX_BYTES = 64 << 20  # of a text file
MAX_OPENINGS = 1_000_000


@dataclass(frozen=True)
class Openings:
    """Legal, unfinished openings, which games take in turn."""

    digest: str  # of the moves, so that a file saved another way has the same
    cells: Array = field(compare=False)  # the moves, opening after opening
    offsets: Array = field(compare=False)  # where each opening starts, and the last one ends

    @property
    def longest(self) -> int:
        """The plies of the longest opening."""
        return int(np.diff(self.offsets).max())

    def play(self, positions: Positions, numbers: Array) -> None:
        """Play opening `numbers[i]` in position i. After the last opening comes the first again."""
        rows = numbers % (len(self.offsets) - 1)
        first = self.offsets[rows]
        lengths = self.offsets[rows + 1] - first
        for ply in range(lengths.max(initial=0)):
            lanes = np.flatnonzero(lengths > ply)
            positions.play(lanes, self.cells[first[lanes] + ply])


def load_openings(source: Any, rules: Rules, plies: int) -> Openings:
    """Read openings from a path, a table, a list of either, or a list of lines or of cell lists.

    Each opening is cut to `plies` moves. If that is 0, lines are taken whole, and a dataset is
    refused.
    """
    name = "openings"  # for errors
    if _is_table(source):
        source = [source]
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if _is_dataset(name):
            games = _from_datasets(name, [name], rules, plies)
        else:
            text = read_text(Path(name), "the openings", MAX_BYTES, DataError)
            games = _from_lines(name, text.splitlines(), rules, plies)
    elif isinstance(source, Iterable):
        items = list(source)
        if items and all(isinstance(each, os.PathLike) or _is_table(each) for each in items):
            inputs = [each if _is_table(each) else os.fspath(each) for each in items]
            games = _from_datasets(name, inputs, rules, plies)
        else:
            games = _from_lines(name, [_as_line(rules, each) for each in items], rules, plies)
    else:
        raise UsageError(f"openings come as a path, a table or a list, not {type(source).__name__}")
    if not len(games):
        raise DataError(f"{name} holds no openings")
    content = games.offsets.astype("<i4").tobytes() + games.moves.astype("<u2").tobytes()
    cells = cell_table(rules)[games.moves].astype(np.int64)
    return Openings(hashlib.sha256(content).hexdigest(), cells, games.offsets)


def _is_table(source: Any) -> bool:
    """Return whether this is an Arrow table or its like, without importing pyarrow."""
    return hasattr(source, "column_names")


def _is_dataset(name: str) -> bool:
    """Return whether a name is that of a dataset. `.txt` and unknown suffixes mean lines."""
    try:
        if is_folder_name(name) or archive_suffix(name):
            return True
        return encoding_of(name, writing=False).suffix != "txt"
    except UsageError:
        return False


def _as_line(rules: Rules, opening: Any) -> str:
    """Return an opening as text, whether it came as text or as a list of cells."""
    if isinstance(opening, str):
        return opening
    cells = np.asarray(opening)
    is_integers = cells.ndim == 1 and cells.dtype.kind in "iu"
    if not is_integers or (cells < 0).any() or (cells > rules.cells).any():
        raise UsageError(
            f"an opening is a line of moves, or a list of cells from 0 to {rules.cells}, "
            f"not {str(opening)[:40]}: for hashes, give the table that holds them"
        )
    return rules.write_line(cells.tolist())


def _from_lines(name: str, lines: Sequence[str], rules: Rules, plies: int) -> Batch:
    """Read an opening from each line that is more than a comment, and refuse the first bad one."""
    if sum(1 for line in lines if line.partition("#")[0].strip()) > MAX_OPENINGS:
        raise DataError(f"{name} is over the limit of {MAX_OPENINGS:,} openings")
    read = Lines.of(rules, lines or [""], most=plies)
    bad_rows = np.flatnonzero(~read.valid | (read.outcomes.end > 0))
    if len(bad_rows):
        row = bad_rows[0]
        cause = "the game is over by the end of it" if read.valid[row] else read.fault(row)
        raise DataError(f"{name}, line {row + 1}: {cause}")
    return read.games.where(~read.is_blank)


def _from_datasets(name: str, inputs: list[Any], rules: Rules, plies: int) -> Batch:
    """Take the first plies of each game in these datasets, and warn of any that are too short."""
    # These are slow to import.
    from connectgen.datasets.reading.batches import read_batches, required_rules
    from connectgen.datasets.reading.datasets import open_datasets

    if not plies:
        raise UsageError(
            f"{name} is a dataset: say with ",
            Argument("opening"),
            " N how many plies to take from it",
        )
    parts = []
    read = 0
    kept = 0
    with open_datasets(inputs, Stated(preferred=rules)) as datasets:
        theirs = required_rules(datasets)
        if not rules.covering(theirs):
            raise UsageError(f"{name} holds {theirs}, which cannot open {rules}")
        for stored in read_batches(datasets, workers=1):
            stored.require_valid()
            parts.append(_first_plies(stored.batch, rules, plies))
            read += len(stored.batch)
            kept += len(parts[-1])
            if kept >= MAX_OPENINGS:
                break
    if kept < read:
        log.warning(f"{name}: left out {read - kept:,} games that end within {plies} plies")
    return concatenate(parts).section(0, MAX_OPENINGS)


def _first_plies(games: Batch, rules: Rules, plies: int) -> Batch:
    """Cut the games to this many plies, and keep those that are then legal and unfinished.

    Set-up stones come with the opening, and do not count among its plies.
    """
    wanted = games.setup_plies.astype(np.int64) + plies
    lengths = np.minimum(wanted, games.plies)
    ply = np.arange(len(games.moves)) - np.repeat(games.offsets[:-1], games.plies)
    cut = Batch.of_moves(games.moves[ply < np.repeat(lengths, games.plies)], offsets_of(lengths))
    played = replay(rules, cut)
    return cut.where((played.plies == wanted) & (played.end == 0))

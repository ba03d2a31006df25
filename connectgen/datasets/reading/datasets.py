"""Opening what the user named: files, folders, stdin, a clipboard string or an Arrow table.

A clipboard string is one game, given in place of a file's name, as in `X0303035O;512,257,513`.
Each input becomes a `Dataset`, which knows its rules and its files. `batches.py` reads its games.
The readers of records and of Arrow are imported only for the inputs that need them.
"""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

from connectgen.core.errors import Argument, DataError, UsageError, log, reporting
from connectgen.datasets.folders.folder import Folder
from connectgen.datasets.formats.interface import Source
from connectgen.datasets.formats.records.archives import Collection
from connectgen.datasets.formats.text import clipboard
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.identifying import holds_lines, identify
from connectgen.datasets.reading.stated import GAME, Stated
from connectgen.games.spec import Rules

GAPS_NAMED = 10  # in the error for an incomplete folder


@dataclass(frozen=True)
class Dataset:
    """One opened input. Its games come either from one `source` or from the parts of a `folder`."""

    name: str
    manifest: Manifest | None
    rules: Rules | None
    source: Source | None = None
    folder: Folder | None = None
    # What the reader passed over, and a rewrite would lose. It is filled as the games are read.
    foreign: set[str] = field(default_factory=set)
    skip_invalid: bool = False

    def files(self) -> list[Callable[[], Source]]:
        """Return a function to open each file, as a folder may have too many to open at once."""
        if self.folder:
            return [partial(self.folder.open_part, part) for part in self.folder.present()]
        source = self.source
        return [lambda: source] if source else []

    @property
    def games(self) -> int | None:
        """The number of games, if it is known. A file's own count outranks its manifest's."""
        if self.source and self.source.games is not None:
            return self.source.games
        return self.manifest.count if self.manifest else None

    @property
    def imported(self) -> bool:
        """Whether any of its games come from other people's records."""
        return any(each.imported for each in (self.source, self.manifest) if each)

    @cached_property
    def columns(self) -> frozenset[str]:
        """The optional columns that its games have once they are read."""
        columns = frozenset({"opening"} if self.manifest and self.manifest.has_openings else ())
        for open_file in self.files():
            with suppress(DataError):  # reading the file will report it
                return columns | open_file().columns
        return columns

    def known_rules(self) -> Rules:
        """Return the rules, or raise the error that asks the user for them."""
        if self.rules is None:
            if self.source:  # if it holds no games at all, that is the error to raise
                next(self.source.pieces(), None)
            raise DataError(
                f"{self.name} does not say its rules: give ",
                GAME,
                " and the game's options, such as ",
                Argument("game", "connect"),
                " ",
                Argument("board", "10x10"),
            )
        return self.rules

    def missing_parts(self) -> DataError | None:
        """Return the error that names the parts that a folder lacks, or None if it lacks none."""
        if not self.folder or not (gaps := list(self.folder.gaps())):
            return None
        missing = ", ".join(gaps[:GAPS_NAMED])
        if len(gaps) > GAPS_NAMED:
            missing += f" and {len(gaps) - GAPS_NAMED} more gaps"
        return DataError(
            f"{self.name} is incomplete, missing {missing}: finish it with "
            f"generate --resume, which takes any -n from {self.folder.least_count()} up, or "
            "copy in the parts that other shards wrote"
        )


@contextmanager
def open_datasets(inputs: Sequence[Any], stated: Stated | None = None) -> Iterator[list[Dataset]]:
    """Open each input, which is a name or a table, for as long as the `with` block lasts.

    Stated rules serve the inputs that have none, and must agree with those that do.
    All the records of one kind become one dataset, in the place of the first.
    """
    stated = stated or Stated()
    with ExitStack() as cleanup:
        own = {}  # connectgen's own datasets, by their place among the inputs
        collections = {}
        for place, each in enumerate(_expand_wildcards(inputs)):
            if not isinstance(each, str):
                name = f"table {place} of the list" if len(inputs) > 1 else "the table"
                own[place] = _open_table(each, name, stated)
            elif isinstance(opened := _open_name(each, stated, cleanup), Dataset):
                own[place] = opened
            else:
                collections[place] = opened
        placed = []
        if collections:
            from connectgen.datasets.reading.records import open_records

            placed = [(at, _dataset_of(source)) for at, source in open_records(collections, stated)]
        for place, dataset in own.items():
            # If records are among the inputs, the game that the user named describes those. An
            # input that has rules of its own must then agree only with the options, such as board.
            binding = replace(stated, game=None) if collections and dataset.rules else stated
            placed.append((place, _with_rules(dataset, binding)))
        placed.sort(key=itemgetter(0))
        yield [replace(dataset, skip_invalid=stated.skip_invalid) for _, dataset in placed]


def _expand_wildcards(inputs: Sequence[Any]) -> Iterator[Any]:
    """Replace each pattern by the names that it matches, as the shells of Windows do not."""
    for each in inputs:
        if isinstance(each, str) and re.search(r"[*?]", each) and not os.path.lexists(each):
            yield from sorted(glob.glob(each)) or [each]  # noqa: PTH207
        else:
            yield each


def _with_rules(dataset: Dataset, stated: Stated) -> Dataset:
    """Give a dataset the stated rules if it has none, and refuse it if its own are others."""
    own = dataset.rules
    if own is None:
        return replace(dataset, rules=stated.rules)
    wanted = stated.applied_to(own)
    # Where each game brings its own result or komi, the rules need only be compatible.
    is_lenient = dataset.imported or not dataset.columns.isdisjoint(own.varying)
    if wanted == own or (is_lenient and wanted.covering(own)):
        return dataset
    raise UsageError(
        f"{dataset.name} holds {own}, not {wanted}: leave out ", GAME, " and its options"
    )


def _open_table(table: Any, name: str, stated: Stated) -> Dataset:
    """Open whatever Arrow can make a table of: it has our own columns, or lines of moves."""
    import pyarrow as pa

    from connectgen.datasets.formats.arrow import read_table
    from connectgen.datasets.reading.records import open_column

    if not isinstance(table, pa.Table):
        table = pa.table(table)
    return _dataset_of(open_column(name, table, stated) or read_table(table, name))


def _open_name(name: str, stated: Stated, cleanup: ExitStack) -> Dataset | Collection:
    """Open a file, a folder, a pipe or a clipboard string. Records are only listed for now."""
    if clipboard.is_clipboard_string(name) and not os.path.lexists(name):
        return _dataset_of(clipboard.read_string(name, stated.rules))
    with reporting(DataError, f"read {name}"):
        found = identify(name, stated.format, cleanup)
        if isinstance(found, Collection):
            return found
        if isinstance(found, Folder):
            return Dataset(name, found.manifest, found.manifest.rules, folder=found)
        if holds_lines(found):
            from connectgen.datasets.reading.records import open_lines

            return replace(_dataset_of(open_lines(found, stated)), foreign={"its lines of moves"})
    if found.encoding.format.text and not (found.manifest and found.manifest.rules):
        with suppress(UsageError):  # options alone may be meant for the file's own game
            found = replace(found, rules=stated.rules)
    reader = clipboard if found.encoding.suffix == "txt" else found.encoding.module
    return replace(_dataset_of(reader.read(found)), foreign=found.foreign)


def _dataset_of(source: Source) -> Dataset:
    """Make a dataset of one source, with a warning if its manifest counts other games."""
    if source.manifest and source.games not in (None, source.manifest.count):
        log.warning(
            f"{source.name} holds {source.games:,} games, and was made with "
            f"{source.manifest.count:,}: another tool has filtered or joined it"
        )
    return Dataset(source.name, source.manifest, source.rules, source)

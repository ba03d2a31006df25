"""A worker's half of an export to a folder: providing the files of one part.

A part has a file for each share of the split. Each file records its source, which is a digest of
all that its rows were made from. So a resumed run can tell a file that it may keep from one whose
games or options have changed, without making the rows again.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError
from connectgen.core.rows import Rows, count_rows, row_bytes
from connectgen.datasets.folders import scratch
from connectgen.datasets.folders.folder import MANIFEST, part_name
from connectgen.datasets.folders.row_checks import read_part
from connectgen.datasets.formats.row_files import ParquetRows
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.writing.staging import Staged, write_whole
from connectgen.rows.maker import RowMaker
from connectgen.rows.picks import Picks
from connectgen.rows.pipeline import Picked, in_groups
from connectgen.rows.shuffling import to_records
from connectgen.rows.sink import with_facts

DIGEST_DIGITS = 16


class PartFile(NamedTuple):
    """The file of one share of a part. A Parquet file of no rows does not exist."""

    share: int
    path: Path
    rows: int


class Part(NamedTuple):
    """What a worker reports of a part."""

    number: int
    source: str
    files: list[PartFile]


@dataclass(frozen=True)
class PartStore:
    """Keeps each sound file of a part, and writes the others."""

    maker: RowMaker
    plan: Manifest
    was_finished: bool  # the folder's manifest said so when this run began

    def __call__(self, picked: Picked, place: Path) -> Part:
        """Provide a part's files in the folder `place`."""
        source = self.source_of(picked.sections)
        files = []
        for share, name in enumerate(self.maker.recipe.share_names):
            path = place / part_name(picked.part, name)
            if self.maker.recipe.shuffle:
                path = path.with_suffix(f".{source}{scratch.ROWS_SUFFIX}")
                count = self._provide_unshuffled(path, picked.rows(share))
            else:
                count = self._provide(path, source, picked.rows(share))
            files.append(PartFile(share, path, count))
        return Part(picked.part, source, files)

    def source_of(self, sections: Iterable[Picks]) -> str:
        """Return a digest of the plies and options that a part's rows are made from."""
        maker = self.maker
        digest = hashlib.sha256(json.dumps([maker.recipe.to_json(), str(self.plan.rules)]).encode())
        if maker.form.tasks:
            digest.update(maker.form.tasks.template.encode())
        for picks in sections:
            for column in self._inputs(picks):
                digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()[:DIGEST_DIGITS]

    def _inputs(self, picks: Picks) -> Iterator[Array]:
        """Yield the arrays that rows are made from. Adding one would change old parts' digests."""
        batch = picks.batch
        yield from (batch.moves, batch.result, batch.game_id, picks.games, picks.plies)
        yield from batch.options.values()
        if batch.imported:
            yield from (batch.offsets, batch.setup_plies, batch.margin)
        if self.maker.recipe.recorded and batch.targets:
            yield from batch.targets

    def _provide(self, path: Path, source: str, pieces: Iterable[Rows]) -> int:
        """Keep a sound file from the same source, or else write it. Returns its number of rows."""
        with suppress(DataError):
            part = read_part(path)
            export = part.manifest.export if part.manifest else None
            same_source = export and export.get("source") == source
            if same_source and part.columns == self.maker.form.columns(self.maker.like):
                return part.rows
        if self.was_finished or path.exists():  # with old parts and new, it is not complete
            write_whole(path.parent / MANIFEST, self.plan.to_bytes())
        return self.write(path, pieces, source=source)

    def _provide_unshuffled(self, path: Path, pieces: Iterable[Rows]) -> int:
        """Keep or write a temporary file of rows to be shuffled. Returns their number."""
        if not scratch.is_sound(path):
            scratch.write_checked(path, (to_records(rows).tobytes() for rows in pieces))
        return scratch.content_size(path) // row_bytes(self.maker.like)

    def write(self, path: Path, pieces: Iterable[Rows], **facts: Any) -> int:
        """Write rows as Parquet, with `facts` in the manifest, and return their number.

        A file of no rows is not written, since Hugging Face's `datasets` cannot load one.
        """
        maker = self.maker
        count = 0
        with Staged(path, force=True, rivals="ignore") as staged:
            file = ParquetRows(str(path), staged.file, maker.like, maker.form, path.parent)
            for _, rows in in_groups(((0, rows) for rows in pieces), maker.row_bytes):
                file.write(file.encode(rows, maker.form))
                count += count_rows(rows)
            if count:
                manifest = replace(self.plan, part_size=None, code="")
                file.finish(with_facts(manifest, rows=count, **facts))
                staged.commit()
        return count

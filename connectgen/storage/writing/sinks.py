"""The three kinds of output for games: a stream, a single file, and a folder."""

import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO

from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import RunError, reporting
from connectgen.games.spec import Rules
from connectgen.parallel.pool import Apply
from connectgen.parallel.threads import Threads
from connectgen.storage.folder import MANIFEST, part_name
from connectgen.storage.formats import Encoding
from connectgen.storage.formats.interface import Block, Totals
from connectgen.storage.formats.parquet.games import group_size
from connectgen.storage.formats.text.common import compressed
from connectgen.storage.manifest import Manifest
from connectgen.storage.paths import free_name, real_path
from connectgen.storage.sidecars import StagedFile
from connectgen.storage.writing.blocks import BlockFile, Slot, encode_block
from connectgen.storage.writing.folder_writer import FolderWriter, largest_part, write_part
from connectgen.storage.writing.parts import PartLoop
from connectgen.storage.writing.staging import write_whole

PART_WRITERS = 2


class StreamSink:
    """Takes encoded blocks or, for Parquet from slow players, batches to gather into row groups."""

    def __init__(self, name: str, file: BinaryIO, encoding: Encoding, rules: Rules | None) -> None:
        self.name, self.encoding, self.rules = name, encoding, rules
        self.blocks, self.groups = BlockFile(name, file), Regrouper(group_size(rules))

    def write(self, blocks: dict[Encoding, Block], batch: Batch | None) -> None:
        if self.encoding in blocks:
            self.blocks.append(blocks[self.encoding])
        elif batch:
            self._write_groups(self.groups.add(batch))

    def _write_groups(self, groups: Iterable[Batch]) -> None:
        for group in groups:
            self.blocks.append(encode_block(self.encoding, group, self.rules, not self.blocks.size))

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        self._write_groups(self.groups.drain())
        ending = self.encoding.module.ending(manifest, totals, self.blocks.indexes)
        self.blocks.end(compressed(self.encoding, ending))


class FileSink(StreamSink):
    def __init__(self, staged: StagedFile, encoding: Encoding, rules: Rules | None) -> None:
        super().__init__(str(staged.data.path), staged.data.file, encoding, rules)
        self.staged, self.reserved = staged, 0

    def reserve(self, size: int) -> Slot:
        """The place of the next block that a worker will write."""
        slot = Slot(self.name, self.staged.data.temporary, self.reserved)
        self.reserved += size
        return slot

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        self.blocks.cut_back()
        super().finish(manifest, totals)
        self.staged.prepare(manifest)

    def commit(self, partial: bool) -> tuple[str, int]:
        instead = free_name(self.staged.data.path, "partial") if partial else None
        return str(instead or self.name), self.staged.commit(instead)


class FolderSink:
    """Gathers batches into parts, which threads write. None is in place until all are."""

    def __init__(
        self, folder: FolderWriter, plan: Manifest, size: int | None, claimed: ExitStack
    ) -> None:
        self.folder, self.plan, self.numbers, self.sizes = folder, plan, count(), list[int]()
        self.groups = Regrouper(size or largest_part(plan.rules.max_plies if plan.rules else 100))
        pool = claimed.enter_context(Threads(Apply(lambda t: self._write(*t)), PART_WRITERS))
        pool.window = PART_WRITERS + 1  # a part waits in memory until it is written
        self.loop = PartLoop(folder, pool, self.sizes.append, folder.start_next())

    def write(self, blocks: dict[Encoding, Block], batch: Batch | None) -> None:
        for games in self.groups.add(batch) if batch else ():
            self.loop.add((next(self.numbers), games))

    def _write(self, task: tuple[int, Batch], place: Path) -> int:
        part, games = task
        manifest = self.plan.section(part * self.groups.size, len(games))
        return write_part(place / part_name(part), [games], manifest).size

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        self.loop.run((next(self.numbers), games) for games in self.groups.drain())
        self.manifest = replace(manifest, part_size=self.groups.size)

    def commit(self, partial: bool) -> tuple[str, int]:
        path = self.folder.path
        if partial:
            path = free_name(real_path(path), "partial")
            with reporting(RunError, f"write {path}"):
                shutil.move(self.folder.next, path)
            write_whole(path / MANIFEST, self.manifest.to_bytes())
        else:
            self.folder.switch(self.manifest)
        return f"{path}/", sum(self.sizes)

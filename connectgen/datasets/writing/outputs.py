"""Where games go. Workers count and encode them; the parent only orders, writes and adds up."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self

from connectgen.analysis.statistics import Statistics
from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import (
    ConnectgenError,
    RunError,
    UsageError,
    log,
    reporting,
    require_extra,
)
from connectgen.datasets.folders.folder import MANIFEST, folder_manifest, part_name
from connectgen.datasets.folders.writer import (
    FolderWriter,
    PartLoop,
    largest_part,
    write_part,
)
from connectgen.datasets.formats import Encoding, Format, encoding_of
from connectgen.datasets.formats.interface import Block, Totals
from connectgen.datasets.formats.parquet.files import group_size
from connectgen.datasets.formats.text.common import compressed
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import free_name, is_folder_name, real_path
from connectgen.datasets.sidecars import StagedFile
from connectgen.datasets.writing.blocks import BatchEncoder, BlockFile, EncodedBatch, encode_block
from connectgen.datasets.writing.staging import Rivals, uninterrupted, write_whole
from connectgen.games.registry import VARYING
from connectgen.games.spec import Rules
from connectgen.parallel.pool import Apply
from connectgen.parallel.threads import Threads

STDOUT = "-"
MAX_PART_SIZE = 10_000_000


PART_WRITERS = 2


class StreamSink:
    """Takes encoded blocks or, for Parquet from slow players, batches to gather into row groups."""

    def __init__(self, name: str, file: BinaryIO, encoding: Encoding, rules: Rules | None) -> None:
        self.name = name
        self.encoding = encoding
        self.rules = rules
        self.blocks = BlockFile(name, file)
        self.groups = Regrouper(group_size(rules))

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
        self.blocks.append(Block(compressed(self.encoding, ending)))


class FileSink(StreamSink):
    def __init__(self, staged: StagedFile, encoding: Encoding, rules: Rules | None) -> None:
        super().__init__(str(staged.data.path), staged.data.file, encoding, rules)
        self.staged = staged

    def finish(self, manifest: Manifest, totals: Totals) -> None:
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
        self.folder = folder
        self.plan = plan
        self.numbers = count()
        self.sizes = list[int]()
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


@dataclass(frozen=True)
class Destination:
    """The outputs as the user named them."""

    names: Sequence[str] = ()
    format: str | None = None
    force: bool = False
    part_size: int | None = None
    resume: bool = False
    shard: tuple[int, int] | None = None  # K from 1, and N
    cluster: str | None = None
    rivals: Rivals = "refuse"

    def __post_init__(self) -> None:
        if (self.joins or self.cluster) and not self.folder:
            raise UsageError("--resume, --shard and --cluster need one folder: -o NAME/")
        if self.part_size and not any(map(is_folder_name, self.names)):
            raise UsageError("--part-size needs a folder: -o NAME/")
        if (self.part_size or 0) > MAX_PART_SIZE:
            raise UsageError(f"--part-size must be at most {MAX_PART_SIZE:,}")
        if self.force and self.joins:
            raise UsageError(
                "--force starts a folder anew, so it cannot go with --resume or --shard"
            )
        if self.cluster:
            require_extra("distributed", "cluster", "--cluster")

    @property
    def folder(self) -> Path | None:
        """If that is the only output, so that workers can write its parts themselves."""
        is_alone = len(self.names) == 1 and is_folder_name(self.names[0])
        return Path(self.names[0]) if is_alone else None

    @property
    def joins(self) -> bool:
        return bool(self.resume or self.shard)

    def begun(self) -> Manifest | None:
        """The manifest of the folder that this run continues, if there is one."""
        return folder_manifest(self.folder) if self.folder and self.joins else None


class Outputs:
    """Every output is claimed on creation, and none gets its name before `finish`.

    `plan` is the manifest as far as it is known, which a folder's parts need in advance.
    """

    def __init__(
        self, destination: Destination, plan: Manifest, columns: Iterable[str] = ()
    ) -> None:
        self.plan = plan
        self.statistics = Statistics(plan.rules)
        self.sound = True  # false from a write's start to its success
        self.waited = 0.0  # seconds that the parent spent on the outputs
        self.files: list[FileSink] = []
        self.folders: list[FolderSink] = []
        self.streams: list[StreamSink] = []
        names = destination.names
        if len({name if name == STDOUT else real_path(name) for name in names}) < len(names):
            raise UsageError("the same output is named twice")
        with ExitStack() as claimed:
            for name in names:
                self._claim(name, destination, claimed)
            self._check_fit(set(columns))
            self._claimed = claimed.pop_all()
        self.on_disk: list[FileSink | FolderSink] = [*self.files, *self.folders]

    def _claim(self, name: str, to: Destination, claimed: ExitStack) -> None:
        if name == STDOUT:
            if not to.format:
                raise UsageError("-o - needs --format: csv, json, jsonl, parquet, sgf or txt")
            encoding = encoding_of(name, writing=True, stated=to.format)
            # Under `python -u`, sys.stdout.buffer is raw, and may take only part of a write.
            stdout = os.fdopen(sys.stdout.fileno(), "wb", closefd=False)
            self.streams.append(StreamSink("stdout", stdout, encoding, self.plan.rules))
        elif is_folder_name(name):
            folder = claimed.enter_context(FolderWriter(Path(name), to.force))
            self.folders.append(FolderSink(folder, self.plan, to.part_size, claimed))
        else:
            encoding = encoding_of(name, writing=True)
            if to.format and STDOUT not in to.names and to.format.lower() != str(encoding):
                raise UsageError(f"--format is for -o -: the suffix of {name} picks its format")
            staged = StagedFile(Path(name), encoding.format.sidecar, to.force, to.rivals, claimed)
            self.files.append(FileSink(staged, encoding, self.plan.rules))

    def _check_fit(self, columns: set[str]) -> None:
        for sink in (*self.files, *self.streams):
            rules = self.plan.rules
            kind = sink.encoding.format
            if kind.names_moves and not rules:
                raise UsageError(f"{sink.name} cannot hold games of unknown rules: give --game")
            if rules and sink.encoding.suffix == "sgf" and not rules.sgf_game:
                raise UsageError(f"SGF holds go or hex, not {rules}")
            varied = self.plan.mixed or (self.plan.imported and not columns.isdisjoint(VARYING))
            if varied and not kind.holds_records:
                raise UsageError(
                    f"{sink.name} cannot hold games with their own options, set-up stones "
                    "and results: write Parquet (.parquet) or SGF"
                )
        if self.plan.imported:
            self.warn_of_loss("the players' names, and any result that the moves do not show")
        if "targets" in columns:
            self.warn_of_loss("the search targets", lambda kind: kind.text)
        if any(run.openings for run in self.plan.runs):
            self.warn_of_loss("the opening column")

    def require_room_for_targets(self) -> None:
        """For games that are yet to be played, whose searches would be lost for good."""
        sinks = (*self.files, *self.streams)
        if not self.folders and all(s.encoding.format.text for s in sinks):
            raise UsageError("--targets needs an output that keeps them: -o NAME.parquet or NAME/")

    def warn_of_loss(
        self, what: str, loses: Callable[[Format], bool] = lambda kind: not kind.holds_records
    ) -> None:
        for sink in (*self.files, *self.streams):
            if loses(sink.encoding.format):
                log.warning("%s drops %s: Parquet keeps every column", sink.name, what)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claimed.close()

    def encoder(self, row_groups: bool = True, keeps_batch: bool = False) -> BatchEncoder:
        """Without `row_groups`, batches are too small for that, and the parent gathers them."""
        every = dict.fromkeys(sink.encoding for sink in (*self.files, *self.streams))
        encodings = tuple(each for each in every if row_groups or each.format.text)
        gathers = bool(self.folders) or len(encodings) < len(every)
        return BatchEncoder(self.plan.rules, encodings, keeps_batch or gathers)

    def add(self, encoded: EncodedBatch) -> None:
        began = time.perf_counter()
        with uninterrupted():
            self.sound = False
            self.statistics.add(encoded.summary)
            for sink in self.on_disk:
                sink.write(encoded.blocks, encoded.batch)
            self.sound = True
        for stream in self.streams:  # a pipe may block for ever, so Ctrl-C must get through
            stream.write(encoded.blocks, encoded.batch)
        self.waited += time.perf_counter() - began

    @contextmanager
    def keeping_partial(self, advice: Callable[[int], str] = lambda done: "") -> Iterator[None]:
        """If the run is cut short, keep the games so far, and say so in a note on the error."""
        try:
            yield
        except (KeyboardInterrupt, RunError) as error:
            if (done := self.statistics.tally.games) and self.on_disk and self.sound:
                with suppress(ConnectgenError):
                    kept = ", ".join(self.finish(self.plan.section(0, done), partial=True))
                    error.add_note(f"Kept {done:,} games in {kept}. {advice(done)}".strip())
            raise

    def finish(self, manifest: Manifest, partial: bool = False) -> dict[str, int]:
        """Returns the bytes written, by name. With `partial`, the names are NAME.partial.EXT."""
        tally = self.statistics.tally
        self.sound = False
        began = time.perf_counter()
        manifest = replace(manifest, resignations=manifest.resignations or tally.resignations)
        with uninterrupted():
            for sink in self.on_disk:
                sink.finish(manifest, tally)
            written = dict(sink.commit(partial) for sink in self.on_disk)
        for stream in () if partial else self.streams:
            stream.finish(manifest, tally)
            written[STDOUT] = stream.blocks.size
        self.waited += time.perf_counter() - began
        return written

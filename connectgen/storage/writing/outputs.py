"""Where games go. Workers count, encode and write them; the parent only orders and adds up."""

import logging
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from connectgen.analysis.statistics import Statistics
from connectgen.core.errors import ConnectgenError, RunError, UsageError
from connectgen.games.registry import VARYING
from connectgen.parallel.interrupts import uninterrupted
from connectgen.parallel.pool import Pool
from connectgen.selfplay.settings import Settings
from connectgen.storage.formats import Encoding, Format, encoding_of
from connectgen.storage.manifest import Manifest
from connectgen.storage.paths import is_folder_name, real_path
from connectgen.storage.sidecars import StagedFile
from connectgen.storage.writing.blocks import SlotError
from connectgen.storage.writing.encoding import (
    BatchEncoder,
    Delivery,
    Done,
    EncodedBatch,
    PlacedTask,
)
from connectgen.storage.writing.folder_writer import FolderWriter
from connectgen.storage.writing.sinks import FileSink, FolderSink, StreamSink
from connectgen.storage.writing.staging import Rivals

STDOUT = "-"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destination:
    """The outputs as the user named them."""

    names: Sequence[str] = ()
    format: str | None = None
    force: bool = False
    part_size: int | None = None
    rivals: Rivals = "refuse"


class Outputs:
    """Every output is claimed on creation, and none gets its name before `finish`.

    `plan` is the manifest as far as it is known, which a folder's parts need in advance.
    """

    def __init__(
        self, destination: Destination, plan: Manifest, columns: Iterable[str] = ()
    ) -> None:
        self.plan, self.statistics = plan, Statistics(plan.rules)
        self.sound = True  # false from a write's start to its success
        self.waited = 0.0  # seconds that the parent spent on the outputs
        self.delivering = 0.0  # those that the workers spent writing, summed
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
            rules, kind = self.plan.rules, sink.encoding.format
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

    def require_room_for_targets(self, settings: Settings) -> None:
        """For games that are yet to be played, whose searches would be lost for good."""
        sinks = (*self.files, *self.streams)
        if settings.targets and not self.folders and all(s.encoding.format.text for s in sinks):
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

    @cached_property
    def takes_deliveries(self) -> bool:
        """Whether workers can write their blocks into the files. A pipe has no offsets."""
        return not self.streams and all(
            file.staged.data.takes_other_writers() for file in self.files
        )

    def write_placed(self, pool: Pool, placed_tasks: Iterable[PlacedTask]) -> Iterator[Any]:
        """Run them on a pool with an `EncodingJob`. Yields each one's report once it is written."""
        waiting: deque[tuple[Done, Callable[[], Any]]] = deque()
        for done in pool.map(placed_tasks):
            if done.placed:
                slots = [(f.encoding, f.reserve(done.sizes[f.encoding])) for f in self.files]
                waiting.append((done, pool.submit_to(done.process, Delivery(done.placed, slots))))
            else:
                waiting.append((done, lambda: 0.0))
            while len(waiting) > (pool.window if done.placed else 0):
                yield self._count(*waiting.popleft())
        while waiting:
            yield self._count(*waiting.popleft())

    def _count(self, done: Done, delivery: Callable[[], Any]) -> Any:
        self.delivering += delivery()
        self.add(done.encoded, done.sizes)
        return done.report

    def add(self, encoded: EncodedBatch, delivered: dict[Encoding, int] | None = None) -> None:
        """The next batch. `delivered` has the sizes of the blocks that a worker has written."""
        began = time.perf_counter()
        with uninterrupted():
            self.sound = False
            self.statistics.add(encoded.summary)
            for file in self.files:
                if delivered:
                    file.blocks.note(delivered[file.encoding], encoded.blocks[file.encoding].index)
                else:
                    file.write(encoded.blocks, encoded.batch)
                file.staged.data.sync_ahead(file.blocks.size)
            for folder in self.folders:
                folder.write(encoded.blocks, encoded.batch)
            self.sound = True
        for stream in self.streams:  # a pipe may block for ever, so Ctrl-C must get through
            stream.write(encoded.blocks, encoded.batch)
        self.waited += time.perf_counter() - began

    @contextmanager
    def keeping_partial(self, advice: Callable[[int], str] = lambda done: "") -> Iterator[None]:
        """If the run is cut short, keep the games so far, and say so in a note on the error."""
        try:
            yield
        except SlotError:  # like any failed write, it leaves no file to fill the disk
            raise
        except (KeyboardInterrupt, RunError) as error:
            if (
                (done := self.statistics.tally.games)
                and (self.files or self.folders)
                and self.sound
            ):
                with suppress(ConnectgenError):
                    kept = ", ".join(self.finish(self.plan.section(0, done), partial=True))
                    error.add_note(f"Kept {done:,} games in {kept}. {advice(done)}".strip())
            raise

    def finish(self, manifest: Manifest, partial: bool = False) -> dict[str, int]:
        """Returns the bytes written, by name. With `partial`, the names are NAME.partial.EXT."""
        tally, self.sound, began = self.statistics.tally, False, time.perf_counter()
        manifest = replace(manifest, resignations=manifest.resignations or tally.resignations)
        sinks: list[FileSink | FolderSink] = [*self.files, *self.folders]
        with uninterrupted():
            for sink in sinks:
                sink.finish(manifest, tally)
            written = dict(sink.commit(partial) for sink in sinks)
        for stream in () if partial else self.streams:
            stream.finish(manifest, tally)
            written[STDOUT] = stream.blocks.size
        self.waited += time.perf_counter() - began
        return written

"""The outputs that games are written to: files, folders and stdout, any number at once.

`Destination` is what the user asked for. `Outputs` claims it all, and has a *sink* for each name:
the object that writes to it. Workers count and encode the games, so the parent process only puts
them in order, writes and adds up.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self

from connectgen.analysis.statistics import Statistics
from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import (
    Argument,
    ConnectgenError,
    RunError,
    UsageError,
    log,
    require_extra,
)
from connectgen.datasets.folders.folder import folder_manifest
from connectgen.datasets.folders.sink import FolderSink
from connectgen.datasets.folders.writer import FolderTarget
from connectgen.datasets.formats import Encoding, Format, encoding_of
from connectgen.datasets.formats.interface import Block, Totals
from connectgen.datasets.formats.parquet.files import group_size
from connectgen.datasets.formats.text.common import compressed
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import free_name, is_folder_name, real_path
from connectgen.datasets.sidecars import StagedFile
from connectgen.datasets.writing.blocks import BatchEncoder, BlockFile, EncodedBatch, encode_block
from connectgen.datasets.writing.staging import Rivals, uninterrupted
from connectgen.games.registry import VARYING
from connectgen.games.spec import Rules

STDOUT = "-"
MAX_PART_SIZE = 10_000_000
_TO_STDOUT = Argument("output", STDOUT)
_A_FOLDER = Argument("output", "NAME/")


class StreamSink:
    """Writes games to an open file, such as stdout, in one format."""

    def __init__(self, name: str, file: BinaryIO, encoding: Encoding, rules: Rules | None) -> None:
        self.name = name
        self.encoding = encoding
        self.rules = rules
        self.blocks = BlockFile(name, file)
        self.groups = Regrouper(group_size(rules))

    def write(self, encoded: EncodedBatch) -> None:
        """Append a batch's block. If the worker made none, gather its games into row groups."""
        if self.encoding in encoded.blocks:
            self.blocks.append(encoded.blocks[self.encoding])
        elif encoded.batch:
            self._write_groups(self.groups.add(encoded.batch))

    def _write_groups(self, groups: Iterable[Batch]) -> None:
        """Encode and append each group of games."""
        for group in groups:
            self.blocks.append(encode_block(self.encoding, group, self.rules, not self.blocks.size))

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        """Write the games that are left, and the format's ending."""
        self._write_groups(self.groups.drain())
        ending = self.encoding.module.ending(manifest, totals, self.blocks.indexes)
        self.blocks.append(Block(compressed(self.encoding, ending)))


class FileSink(StreamSink):
    """Writes games to a file that gets its name only when it is whole."""

    def __init__(self, staged: StagedFile, encoding: Encoding, rules: Rules | None) -> None:
        super().__init__(str(staged.data.path), staged.data.file, encoding, rules)
        self.staged = staged

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        """End the file, and flush it and its manifest to the disk."""
        super().finish(manifest, totals)
        self.staged.prepare(manifest)

    def commit(self, partial: bool) -> tuple[str, int]:
        """Give the file its name, or a free one if it is `partial`. Returns that and its size."""
        instead = free_name(self.staged.data.path, "partial") if partial else None
        return str(instead or self.name), self.staged.commit(instead)


@dataclass(frozen=True)
class Destination:
    """The outputs as the user named them."""

    names: Sequence[str] = ()
    format: str | None = None
    force: bool = False
    part_size: int | None = None
    resume: bool = False
    shard: tuple[int, int] | None = None  # K from 1, and N: write every Nth part from the Kth
    cluster: str | None = None
    rivals: Rivals = "refuse"

    def __post_init__(self) -> None:
        """Refuse options that do not go together."""
        resume = Argument("resume")
        shard = Argument("shard")
        if (self.joins or self.cluster) and not self.folder:
            raise UsageError(
                resume, ", ", shard, " and ", Argument("cluster"), " need one folder: ", _A_FOLDER
            )
        if self.part_size and not any(map(is_folder_name, self.names)):
            raise UsageError(Argument("part_size"), " needs a folder: ", _A_FOLDER)
        if self.part_size and self.part_size > MAX_PART_SIZE:
            raise UsageError(Argument("part_size"), f" must be at most {MAX_PART_SIZE:,}")
        if self.force and self.joins:
            raise UsageError(
                Argument("force"),
                " starts a folder anew, so it cannot go with ",
                resume,
                " or ",
                shard,
            )
        if self.cluster:
            require_extra("distributed", "cluster", "a cluster")

    @property
    def folder(self) -> Path | None:
        """The folder, if that is the only output, so that workers can write its parts."""
        is_alone = len(self.names) == 1 and is_folder_name(self.names[0])
        return Path(self.names[0]) if is_alone else None

    @property
    def joins(self) -> bool:
        """Whether the run adds to the dataset that its folder holds."""
        return bool(self.resume or self.shard)

    def target(self, folder: Path) -> FolderTarget:
        """Return how one of the folders is to be written."""
        return FolderTarget(
            folder, self.force, self.joins, self.part_size, self.shard, self.cluster
        )

    def begun(self) -> Manifest | None:
        """Return the manifest of the folder that this run continues, if there is one."""
        return folder_manifest(self.folder) if self.folder and self.joins else None


class Outputs:
    """All the outputs of a run. Each is claimed on creation, and gets its name in `finish`.

    `plan` is the manifest as far as it is known, which a folder's parts need in advance.
    `columns` are the optional ones that the games have.
    """

    def __init__(
        self, destination: Destination, plan: Manifest, columns: Iterable[str] = ()
    ) -> None:
        self.plan = plan
        self.statistics = Statistics(plan.rules)
        self.sound = True  # false while a write is under way, and after one that failed
        self.waited = 0.0  # seconds that the parent spent on the outputs
        self.files: list[FileSink] = []
        self.folders: list[FolderSink] = []
        self.streams: list[StreamSink] = []
        names = destination.names
        places = {name if name == STDOUT else real_path(name) for name in names}
        if len(places) < len(names):
            raise UsageError("the same output is named twice")
        with ExitStack() as claimed:
            for name in names:
                self._claim(name, destination, claimed)
            self.formatted = [*self.files, *self.streams]  # the sinks that may not be Parquet
            self._check_fit(set(columns))
            self._claimed = claimed.pop_all()
        self.on_disk: list[FileSink | FolderSink] = [*self.files, *self.folders]

    def _claim(self, name: str, to: Destination, claimed: ExitStack) -> None:
        """Make the sink for one name. Closing `claimed` throws away what it has not committed."""
        if name == STDOUT:
            if not to.format:
                raise UsageError(
                    _TO_STDOUT,
                    " needs ",
                    Argument("format"),
                    ": csv, json, jsonl, parquet, sgf or txt",
                )
            encoding = encoding_of(name, writing=True, stated=to.format)
            # Under `python -u`, sys.stdout.buffer is raw, and may take only part of a write.
            stdout = os.fdopen(sys.stdout.fileno(), "wb", closefd=False)
            self.streams.append(StreamSink("stdout", stdout, encoding, self.plan.rules))
        elif is_folder_name(name):
            self.folders.append(FolderSink(to.target(Path(name)), self.plan, claimed))
        else:
            encoding = encoding_of(name, writing=True)
            if to.format and STDOUT not in to.names and to.format.lower() != str(encoding):
                raise UsageError(
                    Argument("format"),
                    " is for ",
                    _TO_STDOUT,
                    f": the suffix of {name} picks its format",
                )
            staged = StagedFile(Path(name), encoding.format.sidecar, to.force, to.rivals, claimed)
            self.files.append(FileSink(staged, encoding, self.plan.rules))

    def _check_fit(self, columns: set[str]) -> None:
        """Refuse a format that cannot hold the games, and warn of one that drops a column."""
        rules = self.plan.rules
        varied = self.plan.mixed or (self.plan.imported and not columns.isdisjoint(VARYING))
        for sink in self.formatted:
            kind = sink.encoding.format
            if kind.names_moves and not rules:
                raise UsageError(
                    f"{sink.name} cannot hold games of unknown rules: give ", Argument("game")
                )
            if rules and sink.encoding.suffix == "sgf" and not rules.sgf_game:
                raise UsageError(f"SGF holds go or hex, not {rules}")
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
        """Refuse to record searches that no output keeps, and that would be lost for good."""
        if not self.folders and all(sink.encoding.format.text for sink in self.formatted):
            raise UsageError(
                Argument("targets"),
                " needs an output that keeps them: ",
                Argument("output", "NAME.parquet"),
                " or NAME/",
            )

    def warn_of_loss(
        self, what: str, loses: Callable[[Format], bool] = lambda kind: not kind.holds_records
    ) -> None:
        """Warn of each output whose format `loses` the thing that is named."""
        for sink in self.formatted:
            if loses(sink.encoding.format):
                log.warning("%s drops %s: Parquet keeps every column", sink.name, what)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claimed.close()

    def encoder(self, row_groups: bool = True, keeps_batch: bool = False) -> BatchEncoder:
        """Return the function with which workers encode a batch for these outputs.

        Without `row_groups`, a batch is too small for a row group, so the parent encodes Parquet.
        """
        every = dict.fromkeys(sink.encoding for sink in self.formatted)
        encodings = tuple(each for each in every if row_groups or each.format.text)
        gathers = bool(self.folders) or len(encodings) < len(every)
        return BatchEncoder(self.plan.rules, encodings, keeps_batch or gathers)

    def add(self, encoded: EncodedBatch) -> None:
        """Count the next batch, and write it to every output."""
        began = time.perf_counter()
        with uninterrupted():
            self.sound = False
            self.statistics.add(encoded.summary)
            for sink in self.on_disk:
                sink.write(encoded)
            self.sound = True
        for stream in self.streams:  # a pipe may block for ever, so Ctrl-C must get through
            stream.write(encoded)
        self.waited += time.perf_counter() - began

    @contextmanager
    def keeping_partial(self, advice: Callable[[int], str] = lambda done: "") -> Iterator[None]:
        """If the run is cut short, keep the games so far, and say so in a note on the error.

        `advice` takes the number of games kept, and returns any words on how to go on from there.
        """
        try:
            yield
        except (KeyboardInterrupt, RunError) as error:
            done = self.statistics.tally.games
            if done and self.on_disk and self.sound:
                with suppress(ConnectgenError):
                    kept = ", ".join(self.finish(self.plan.section(0, done), partial=True))
                    error.add_note(f"Kept {done:,} games in {kept}. {advice(done)}".strip())
            raise

    def finish(self, manifest: Manifest, partial: bool = False) -> dict[str, int]:
        """End every output and give it its name. Returns the bytes written, by name.

        With `partial`, the names are NAME.partial.EXT, and stdout is left without its ending.
        """
        tally = self.statistics.tally
        self.sound = False
        began = time.perf_counter()
        manifest = replace(manifest, resignations=manifest.resignations or tally.resignations)
        with uninterrupted():
            for sink in self.on_disk:
                sink.finish(manifest, tally)
            written = dict(sink.commit(partial) for sink in self.on_disk)
        if not partial:
            for stream in self.streams:
                stream.finish(manifest, tally)
                written[STDOUT] = stream.blocks.size
        self.waited += time.perf_counter() - began
        return written

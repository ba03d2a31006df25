"""Where games go. Workers count and encode each batch; the parent only adds up and appends."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from connectgen.analysis.statistics import Statistics, Summary, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import ConnectgenError, RunError, UsageError
from connectgen.games.spec import Rules
from connectgen.parallel.interrupts import uninterrupted
from connectgen.storage.folder import is_folder_name
from connectgen.storage.folder_writer import FolderSink
from connectgen.storage.formats import Encoding, encoding_of, text
from connectgen.storage.manifest import Manifest
from connectgen.storage.sinks import FileSink, StreamSink
from connectgen.storage.staging import Rivals

STDOUT = "-"


class EncodedBatch(NamedTuple):
    """A batch, made ready for every output."""

    summary: Summary
    texts: dict[Encoding, Any]
    batch: Batch | None

    def chunk(self, encoding: Encoding) -> Any:
        return self.texts.get(encoding, self.batch)


@dataclass(frozen=True)
class BatchEncoder:
    rules: Rules | None
    texts: tuple[Encoding, ...] = ()
    keeps_batch: bool = False

    def __call__(self, batch: Batch) -> EncodedBatch:
        texts = {encoding: text.encode(encoding, batch, self.rules) for encoding in self.texts}
        return EncodedBatch(summarise(batch), texts, batch if self.keeps_batch else None)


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

    def __init__(self, destination: Destination, plan: Manifest) -> None:
        self.statistics = Statistics()
        self.sound = True  # false from a write's start to its success
        self.files: list[FileSink | FolderSink] = []
        self.streams: list[StreamSink] = []
        names = destination.names
        if len({name if name == STDOUT else Path(name).resolve() for name in names}) < len(names):
            raise UsageError("the same output is named twice")
        with ExitStack() as claimed:
            for name in names:
                self._claim(name, destination, plan, claimed)
            self._claimed = claimed.pop_all()
        encodings = dict.fromkeys(output.encoding for output in (*self.files, *self.streams))
        texts = tuple(encoding for encoding in encodings if encoding.format.text)
        self.encoder = BatchEncoder(plan.rules, texts, keeps_batch=len(texts) < len(encodings))

    def _claim(self, name: str, to: Destination, plan: Manifest, claimed: ExitStack) -> None:
        if name == STDOUT:
            if not to.format:
                raise UsageError("-o - needs --format: csv, json, jsonl, parquet or sgf")
            encoding = encoding_of(name, writing=True, stated=to.format)
            # Under `python -u`, sys.stdout.buffer is raw, and may take only part of a write.
            stdout = os.fdopen(sys.stdout.fileno(), "wb", closefd=False)
            self.streams.append(StreamSink("stdout", stdout, encoding, plan.rules))
            claimed.callback(self.streams[-1].abandon)
        elif is_folder_name(name):
            self.files.append(FolderSink(Path(name), plan, to.part_size, to.force, claimed))
        else:
            encoding = encoding_of(name, writing=True)
            if to.format and STDOUT not in to.names and to.format.lower() != str(encoding):
                raise UsageError(f"--format is for -o -: the suffix of {name} picks its format")
            self.files.append(
                FileSink(Path(name), encoding, plan.rules, to.force, to.rivals, claimed)
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claimed.close()

    def add(self, encoded: EncodedBatch) -> None:
        if not encoded.summary[0].games:
            return
        with uninterrupted():
            self.sound = False
            self.statistics.add(encoded.summary)
            for file in self.files:
                file.write(encoded.chunk(file.encoding))
            self.sound = True
        for stream in self.streams:  # a pipe may block for ever, so Ctrl-C must get through
            stream.write(encoded.chunk(stream.encoding))

    @contextmanager
    def keeping_partial(
        self, manifest: Manifest, advice: Callable[[int], str] = lambda done: ""
    ) -> Iterator[None]:
        """If the run is cut short, keep the games so far, and say so in a note on the error."""
        try:
            yield
        except (KeyboardInterrupt, RunError) as error:
            if (done := self.statistics.tally.games) and self.files and self.sound:
                with suppress(ConnectgenError):
                    kept = ", ".join(self.finish(manifest.section(0, done), partial=True))
                    error.add_note(f"Kept {done:,} games in {kept}. {advice(done)}".strip())
            raise

    def finish(self, manifest: Manifest, partial: bool = False) -> dict[str, int]:
        """Returns the bytes written, by name. With `partial`, the names are NAME.partial.EXT."""
        tally, self.sound = self.statistics.tally, False
        manifest = replace(manifest, resignations=manifest.resignations or tally.resignations)
        with uninterrupted():
            for file in self.files:
                file.finish(manifest, tally)
            written = dict(file.commit(partial) for file in self.files)
        for stream in () if partial else self.streams:
            stream.finish(manifest, tally)
            written[STDOUT] = stream.size
        return written

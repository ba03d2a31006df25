"""Where games go. Workers count and encode each batch; the parent only adds up and appends."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from connectgen.analysis.statistics import Statistics, Summary, summarise
from connectgen.formats import Encoding, encoding_of, sidecar_name, text
from connectgen.formats.folder import is_folder_name
from connectgen.formats.interface import Totals, Writer
from connectgen.model.batch import Batch
from connectgen.model.errors import ConnectgenError, RunError, UsageError, reporting
from connectgen.model.manifest import Manifest
from connectgen.model.rules import Rules
from connectgen.run.folders import FolderOutput
from connectgen.run.interrupts import uninterrupted
from connectgen.run.staging import Rivals, Staged, free_name

STDOUT = "-"
FLUSH_BYTES = 32 << 20  # to the disk while the workers play, and not all at the end


class Parcel(NamedTuple):
    """A batch, made ready for every output."""

    summary: Summary
    texts: dict[Encoding, Any]
    batch: Batch | None

    def chunk(self, encoding: Encoding) -> Any:
        return self.texts.get(encoding, self.batch)


@dataclass(frozen=True)
class Packing:
    rules: Rules | None
    texts: tuple[Encoding, ...] = ()
    keeps_batch: bool = False

    def __call__(self, batch: Batch) -> Parcel:
        texts = {encoding: text.encode(encoding, batch, self.rules) for encoding in self.texts}
        return Parcel(summarise(batch), texts, batch if self.keeps_batch else None)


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
        self.files: list[_File | FolderOutput] = []
        self.streams: list[_Stream] = []
        names = destination.names
        if len({name if name == STDOUT else Path(name).resolve() for name in names}) < len(names):
            raise UsageError("the same output is named twice")
        with ExitStack() as claimed:
            for name in names:
                self._claim(name, destination, plan, claimed)
            self._claimed = claimed.pop_all()
        encodings = dict.fromkeys(output.encoding for output in (*self.files, *self.streams))
        texts = tuple(encoding for encoding in encodings if encoding.format.text)
        self.packing = Packing(plan.rules, texts, keeps_batch=len(texts) < len(encodings))

    def _claim(self, name: str, to: Destination, plan: Manifest, claimed: ExitStack) -> None:
        if name == STDOUT:
            if not to.format:
                raise UsageError("-o - needs --format: csv, json, jsonl, parquet or sgf")
            encoding = encoding_of(name, writing=True, stated=to.format)
            self.streams.append(_Stream("stdout", sys.stdout.buffer, encoding, plan.rules))
            claimed.callback(self.streams[-1].abandon)
        elif is_folder_name(name):
            self.files.append(FolderOutput(Path(name), plan, to.part_size, to.force, claimed))
        else:
            encoding = encoding_of(name, writing=True)
            if to.format and STDOUT not in to.names and to.format.lower() != str(encoding):
                raise UsageError(f"--format is for -o -: the suffix of {name} picks its format")
            self.files.append(_File(Path(name), encoding, plan.rules, to, claimed))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claimed.close()

    def add(self, parcel: Parcel) -> None:
        if not parcel.summary[0].games:
            return
        with uninterrupted():
            self.sound = False
            self.statistics.add(parcel.summary)
            for file in self.files:
                file.write(parcel.chunk(file.encoding))
            self.sound = True
        for stream in self.streams:  # a pipe may block for ever, so Ctrl-C must get through
            stream.write(parcel.chunk(stream.encoding))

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


class _Stream:
    """Makes its writer only when it has games, so that pyarrow is imported after any fork."""

    def __init__(self, name: str, file: BinaryIO, encoding: Encoding, rules: Rules | None) -> None:
        self.name, self.file, self.encoding, self.rules = name, file, encoding, rules
        self.writer: Writer | None = None
        self.counted = _Counted(file)
        if encoding.suffix == "sgf":
            encoding.module.check_rules(rules)

    @property
    def size(self) -> int:
        return self.counted.size

    def write(self, chunk: Any) -> None:
        with reporting(RunError, f"write {self.name}"):
            if self.writer is None:
                self.writer = self.encoding.module.Writer(self.counted, self.encoding, self.rules)
            self.writer.write(chunk)

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        with reporting(RunError, f"write {self.name}"):
            if self.writer:
                self.writer.finish(manifest, totals)
            self.file.flush()

    def abandon(self) -> None:
        self.counted.closed = True  # or a Parquet writer would still add its footer
        if self.writer:
            self.writer.abandon()


class _Counted:
    """As much of a file as the writers use."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size, self.closed = file, 0, False

    def write(self, data: Any) -> None:
        if not self.closed:
            self.size += self.file.write(data)


class _File(_Stream):
    def __init__(
        self,
        path: Path,
        encoding: Encoding,
        rules: Rules | None,
        to: Destination,
        claimed: ExitStack,
    ) -> None:
        self.staged = claimed.enter_context(Staged(path, to.force, to.rivals))
        self.sidecar = None
        if encoding.format.sidecar:
            beside = Path(sidecar_name(str(path)))
            self.sidecar = claimed.enter_context(Staged(beside, to.force, to.rivals))
        super().__init__(str(path), self.staged.file, encoding, rules)
        claimed.callback(self.abandon)

    def write(self, chunk: Any) -> None:
        before = self.size
        super().write(chunk)
        if self.size // FLUSH_BYTES > before // FLUSH_BYTES:
            self.staged.flush()

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        super().finish(manifest, totals)
        self.staged.flush()
        if self.sidecar:
            with self.sidecar.writing():
                self.sidecar.file.write(manifest.to_bytes())
            self.sidecar.flush()

    def commit(self, partial: bool) -> tuple[str, int]:
        instead = free_name(self.staged.path, "partial") if partial else None
        if self.sidecar:
            self.sidecar.commit(instead and Path(sidecar_name(str(instead))))
        return str(instead or self.name), self.staged.commit(instead)

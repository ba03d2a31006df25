"""The two kinds of single output: a stream, and a file with its manifest beside it."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from connectgen.core.errors import RunError, reporting
from connectgen.games.spec import Rules
from connectgen.storage.formats import Encoding, sidecar_name
from connectgen.storage.formats.interface import Totals, Writer
from connectgen.storage.manifest import Manifest
from connectgen.storage.staging import Rivals, Staged, free_name

FLUSH_BYTES = 32 << 20  # to the disk while the workers play, and not all at the end


class StreamSink:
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


class FileSink(StreamSink):
    def __init__(
        self,
        path: Path,
        encoding: Encoding,
        rules: Rules | None,
        force: bool,
        rivals: Rivals,
        claimed: ExitStack,
    ) -> None:
        self.staged = claimed.enter_context(Staged(path, force, rivals))
        self.sidecar = None
        if encoding.format.sidecar:
            beside = Path(sidecar_name(str(path)))
            self.sidecar = claimed.enter_context(Staged(beside, force, rivals))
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
            self.sidecar.write(manifest.to_bytes())
            self.sidecar.flush()

    def commit(self, partial: bool) -> tuple[str, int]:
        instead = free_name(self.staged.path, "partial") if partial else None
        if self.sidecar:
            self.sidecar.commit(instead and Path(sidecar_name(str(instead))))
        return str(instead or self.name), self.staged.commit(instead)

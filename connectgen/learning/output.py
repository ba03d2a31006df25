"""The file that a learner writes, and the checkpoint that stands beside it until the run ends."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from connectgen.core.errors import ConnectgenError, UsageError
from connectgen.datasets.paths import free_name
from connectgen.datasets.writing.staging import Staged
from connectgen.players.model_file import Model

CHECKPOINT_SECONDS = 60  # compressing a model after every short round would slow the run


class ModelOutput:
    """Holds a model's name against other runs, and leaves any old file alone until `finish`.

    What has been learned so far goes to `checkpoint`, which is `NAME.partial.SUFFIX`, or a
    numbered name if an earlier run left that one. If the `with` ends in an error or a signal, the
    checkpoint stays, and the error gets a note that names it.
    """

    def __init__(self, path: Path, force: bool, suffix: str = ".npz") -> None:
        if path.suffix.lower() != suffix:
            raise UsageError(f"cannot write {path}: a model file's name ends in {suffix}")
        self._staged = Staged(path, force)
        self.checkpoint = free_name(path, "partial")
        self._unsaved: Model | None = None
        self._saved_at = time.monotonic()

    def save_checkpoint(self, content: bytes) -> None:
        """Replace the checkpoint at once."""
        with Staged(self.checkpoint, force=True) as staged:
            staged.save(content)
        self._unsaved = None
        self._saved_at = time.monotonic()

    def offer_checkpoint(self, model: Model) -> None:
        """Save this model if a checkpoint is due, and otherwise only if the run stops early."""
        self._unsaved = model
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self.save_checkpoint(model.to_bytes())

    def finish(self, content: bytes) -> None:
        """Put the finished model in place."""
        self._staged.save(content)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._staged:
            if self._staged.committed:
                self.checkpoint.unlink(missing_ok=True)
            elif error:
                self._keep_checkpoint(error)

    def _keep_checkpoint(self, error: BaseException) -> None:
        """Bring the checkpoint up to date if the disk allows, and name it in a note."""
        if self._unsaved:
            with suppress(ConnectgenError):  # the error that stopped the run is the one to report
                self.save_checkpoint(self._unsaved.to_bytes())
        if self.checkpoint.exists():
            error.add_note(f"What was learned so far is in {self.checkpoint}.")

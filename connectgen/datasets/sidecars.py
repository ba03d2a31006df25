"""A text file with its manifest beside it: two files that must change as one.

Both are staged, the data is renamed, and then the manifest. So a staged manifest that has outlived
its staged data is the true one: readers use it, and the next writer finishes the rename.
"""

from contextlib import ExitStack, suppress
from pathlib import Path

from connectgen.datasets.manifest import Manifest, read_manifest
from connectgen.datasets.paths import real_path, require_free
from connectgen.datasets.writing.staging import Rivals, Staged, close_on_windows, hidden_name, lock


def sidecar_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.manifest")


def read_sidecar(path: Path) -> Manifest | None:
    beside = _half_committed(path) or sidecar_of(path)
    return read_manifest(beside) if beside.exists() else None


def _half_committed(path: Path) -> Path | None:
    staged = hidden_name(real_path(sidecar_of(path)))
    with suppress(OSError):
        if staged.stat().st_size and path.exists() and not hidden_name(real_path(path)).exists():
            return staged
    return None


class StagedFile:
    """A staged output and, if its format has no room for the manifest, the file beside it."""

    def __init__(
        self, path: Path, sidecar: bool, force: bool, rivals: Rivals, claimed: ExitStack
    ) -> None:
        if sidecar:  # before a dead run's files are touched, since they tell which pair is true
            for each in (path, sidecar_of(path)):
                if not each.is_dir():
                    require_free(each, force)
        if sidecar and (staged := _half_committed(path)):
            with suppress(OSError), staged.open("r+b") as file:
                if lock(file) is not False:
                    close_on_windows(file)
                    staged.replace(real_path(sidecar_of(path)))
        self.data = claimed.enter_context(Staged(path, force, rivals))
        self.sidecar = None
        if sidecar:
            with suppress(OSError):  # left by a dead run, and it must not outlive that run's data
                hidden_name(real_path(sidecar_of(path))).unlink()
            self.sidecar = claimed.enter_context(Staged(sidecar_of(path), force, rivals))

    def remove_old(self) -> None:
        for staged in filter(None, (self.data, self.sidecar)):
            with staged.writing():
                staged.target.unlink(missing_ok=True)

    def prepare(self, manifest: Manifest) -> None:
        """Do all that a full disk could stop."""
        self.data.flush()
        if self.sidecar:
            self.sidecar.write(manifest.to_bytes())
            self.sidecar.flush()

    def commit(self, instead: Path | None = None) -> int:
        if self.sidecar and instead:  # a new name, where no older pair is at stake
            self.sidecar.commit(sidecar_of(instead))
        size = self.data.commit(instead)
        if self.sidecar and not instead:
            self.sidecar.commit()
        return size

"""A text file with its manifest beside it, in a sidecar: two files that must change as one.

Both are staged, which is to write them under hidden names. Then the data is renamed, and then the
manifest. So a staged manifest that has outlived its staged data is the true one: readers use it,
and the next writer finishes the rename.
"""

from contextlib import ExitStack, suppress
from pathlib import Path

from connectgen.datasets.manifest import Manifest, read_manifest
from connectgen.datasets.paths import real_path, require_free
from connectgen.datasets.writing.staging import Rivals, Staged, close_on_windows, hidden_name, lock


def sidecar_of(path: Path) -> Path:
    """Return the name of a file's sidecar, such as `games.csv.manifest`."""
    return path.with_name(f"{path.name}.manifest")


def read_sidecar(path: Path) -> Manifest | None:
    """Return the manifest that lies beside a file, or None if there is none."""
    beside = _half_committed(path) or sidecar_of(path)
    return read_manifest(beside) if beside.exists() else None


def _staged_sidecar(path: Path) -> Path:
    """Return the hidden name under which a file's sidecar is written."""
    return hidden_name(real_path(sidecar_of(path)))


def _half_committed(path: Path) -> Path | None:
    """Return the staged sidecar if a run stopped between its two renames, or else None."""
    staged = _staged_sidecar(path)
    with suppress(OSError):
        if staged.stat().st_size and path.exists() and not hidden_name(real_path(path)).exists():
            return staged
    return None


def _finish_commit(path: Path) -> None:
    """Give a half-committed sidecar its real name, unless a live run still holds its lock."""
    if staged := _half_committed(path):
        with suppress(OSError), staged.open("r+b") as file:
            if lock(file) is not False:  # None means that the file system has no locks
                close_on_windows(file)
                staged.replace(real_path(sidecar_of(path)))


class StagedFile:
    """A staged output and, if its format has no room for the manifest, the file beside it."""

    def __init__(
        self, path: Path, sidecar: bool, force: bool, rivals: Rivals, claimed: ExitStack
    ) -> None:
        """Claim the names, until `claimed` is closed. `rivals` is passed on to `Staged`."""
        # This comes before a dead run's staged files are touched, since they tell which manifest
        # belongs to the data.
        if sidecar:
            for each in (path, sidecar_of(path)):
                if not each.is_dir():
                    require_free(each, force)
            _finish_commit(path)
        self.data = claimed.enter_context(Staged(path, force, rivals))
        self.sidecar = None
        if sidecar:
            # Remove any staged manifest that a dead run left. It must not outlive that run's data.
            with suppress(OSError):
                _staged_sidecar(path).unlink()
            self.sidecar = claimed.enter_context(Staged(sidecar_of(path), force, rivals))

    def remove_old(self) -> None:
        """Delete the files that this output is to replace."""
        for staged in filter(None, (self.data, self.sidecar)):
            with staged.writing():
                staged.target.unlink(missing_ok=True)

    def prepare(self, manifest: Manifest) -> None:
        """Write the manifest and flush both files, so that a full disk cannot stop `commit`."""
        self.data.flush()
        if self.sidecar:
            self.sidecar.write(manifest.to_bytes())
            self.sidecar.flush()

    def commit(self, instead: Path | None = None) -> int:
        """Give the files their real names, or the name `instead`, and return the data's size."""
        if self.sidecar and instead:  # a new name, where no older pair is at stake
            self.sidecar.commit(sidecar_of(instead))
        size = self.data.commit(instead)
        if self.sidecar and not instead:
            self.sidecar.commit()
        return size

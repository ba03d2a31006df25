"""The picture that `show -o`, `analyze -o` or `stats --plot` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from connectgen.core.errors import UsageError, log, require_extra
from connectgen.datasets.writing.staging import Staged


@contextmanager
def claimed(
    path: Path | None, force: bool, flag: str, *kinds: str
) -> Iterator[tuple[BinaryIO, str] | None]:
    """Refuses before any work. Gives a file and its kind, and the file gets its name at the end."""
    if path is None:
        yield None
        return
    if (kind := path.suffix.lower()[1:]) not in kinds:
        raise UsageError(f"cannot draw {path}: {flag} takes NAME.{', NAME.'.join(kinds)}")
    require_extra("matplotlib", "plot", "a picture")
    with Staged(path, force) as staged, staged.writing():
        yield staged.file, kind
        staged.commit()
    log.info("Wrote %s.", path)

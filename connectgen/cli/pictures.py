"""The picture that `show -o` or `analyze -o` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from connectgen.cli import terminal
from connectgen.core.errors import UsageError, require_extra
from connectgen.storage.writing.staging import Staged


@contextmanager
def claimed(path: Path | None, force: bool, *kinds: str) -> Iterator[Staged | None]:
    """Refuses before any work. What is written to its file gets the name on the way out."""
    if path is None:
        yield None
        return
    if kind_of(path) not in kinds:
        raise UsageError(f"cannot draw {path}: -o takes NAME.{', NAME.'.join(kinds)}")
    require_extra("matplotlib", "plot", "a picture")
    with Staged(path, force) as staged:
        yield staged
        staged.commit()
    terminal.log.info("Wrote %s.", path)


def kind_of(path: Path) -> str:
    return path.suffix.lower()[1:]

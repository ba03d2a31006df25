"""The file of the picture that `show -o`, `analyze -o` or `stats --plot` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from connectgen.core.errors import Argument, UsageError, log, require_extra
from connectgen.datasets.writing.staging import Staged


@contextmanager
def claimed(
    path: Path | None, force: bool, option: str, *kinds: str
) -> Iterator[tuple[BinaryIO, str] | None]:
    """Reserve a picture's file before any work is done, and yield it with its kind, such as "png".

    `option` names the option that gave the path, and `kinds` are those that it allows. The file
    gets its name only if the `with` ends well. With no path, this yields None.
    """
    if path is None:
        yield None
        return
    kind = path.suffix.lower().removeprefix(".")
    if kind not in kinds:
        names = ", NAME.".join(kinds)
        raise UsageError(f"cannot draw {path}: ", Argument(option), f" takes NAME.{names}")
    require_extra("matplotlib", "plot", "a picture")
    with Staged(path, force) as staged, staged.writing():
        yield staged.file, kind
        staged.commit()
    log.info("Wrote %s.", path)
